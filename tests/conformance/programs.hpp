// The launches of the PTX files beside this one, and how to run one on any backend.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>
#include <variant>
#include <vector>

#include <gpux/platform.hpp>

#include "domain.hpp"
#include "printed_text.hpp"
#include "recording.hpp"

namespace conformance {

/// Each stands for a buffer of its own. An input's words are ordinary numbers as .f16x2, .f32 and .f64 alike.
enum class Data : std::uint8_t { in, out };
inline constexpr std::size_t buffer_words = 16384;

struct Program {
  std::string file;
  std::string kernel;
  gpux::Launch shape;
  std::vector<std::variant<Data, gpux::Argument>> arguments{Data::in, Data::out};
};

inline std::vector<Program> programs() {
  using enum Data;
  struct Half {
    std::uint16_t bits;
  };
  struct Affine {
    std::int32_t scale, offset;
  };
  constexpr std::int64_t none = 0;
  const std::string stencil =
      "_ZN6kernel7stencilB2v1B106cw51cXTLSUwv1sDUaKthoaNgoKmjgMVuW1AiA8rAEg2UjxRKtuAIAMYDWpKAqkSkPiQB1BQFk0DyoW21Oizc1a"
      "0UoPGnDpQE8oxrNQE_3dE5ArrayIfLi2E1A7mutable7alignedE5ArrayIfLi2E1C7mutable7alignedE";
  return {
      {"programs/language", "structs", {2, 45}},
      {"programs/language", "recursion", {2, 45}},
      {"programs/language", "function_pointers", {2, 45}},
      {"programs/language", "stack_allocation", {2, 45}},
      {"programs/language", "initialisers", {2, 45}},
      {"programs/language", "generic_pointers", {2, 45, 180}},
      {"programs/language", "heap", {3, 45}},
      {"programs/language", "printing", {1, 45}},
      {"programs/waiting", "contended_atomics", {6, 100}},
      {"programs/waiting", "spin_lock", {3, 40}},
      {"programs/waiting", "take_turns", {2, 70}},
      {"programs/waiting", "named_barriers", {2, 128}},
      {"programs/waiting", "barrier_objects", {2, 96}},
      {"programs/waiting", "copy_pipeline", {3, 64}},
      {"programs/waiting", "look_back", {40, 32}},
      {"programs/waiting", "grid_sync", {.grid = 4, .block = 64, .cooperative = true}},
      {"programs/algorithms", "bitonic_sort", {3, 256}},
      {"programs/algorithms", "escape_times", {8, 100}},
      {"programs/algorithms", "half_rotations", {2, 100}},
      {"programs/algorithms", "mathematics", {4, 128}},
      {"programs/algorithms", "matrix_tiles", {1, 32}},
      {"programs/debug", "unfused", {1, 64}},
      {"programs/by_hand", "by_hand", {1, 50}},
      {"producers/clang_cuda_spans", "spans", {2, 64}, {in, out, Affine{-3, 11}, 97, 13, true}},
      {"producers/clang_opencl_blur", "blur", {{2, 19}, 64}, {in, out, 107, 2}},
      {"producers/numba_stencil",
       stencil,
       {{4, 5}, {16, 8}},
       {none, none, 1961L, 4L, in, 37L, 53L, 8L, 296L, none, none, 1961L, 4L, out, 37L, 53L, 212L, 4L}},
      {"producers/nvrtc_momentum",
       "_Z8momentumI7float16EvPT_PKS1_PfS1_ffx",
       {3, 160},
       {out, in, out, Half{0x4200}, 0.875F, 0.0625F, 2203L}},
      {"producers/triton_matmul", "matmul", {{2, 2}, 128, 16384}, {in, in, out, 75, 80, 144, none, none}},
      {"producers/triton_wgmma", "matmul", {{2, 2}, 256, 36864}, {in, in, out, 139, 80, 112, none, none}},
      {"producers/xla_argmax", "input_reduce_fusion", {4, 256}, {in, out, out}},
  };
}

/// What a recording files the program's results under. The input is that of all its buffers.
inline difftest::TestKernel as_test_kernel(const Program& program) {
  std::ostringstream text;
  text << std::ifstream("tests/conformance/" + program.file + ".ptx").rdbuf();
  const bool is_mangled = program.kernel.starts_with("_Z");
  difftest::TestKernel test{.name = is_mangled ? program.file : program.file + ':' + program.kernel,
                            .text = text.str()};
  std::erase(test.text, '\r');
  difftest::Random random(1);
  test.input.resize(2 * buffer_words);
  for (std::uint32_t& word : test.input) {
    word = static_cast<std::uint32_t>(difftest::ordinary_value(difftest::Domain::f16x2, random));
  }
  return test;
}

/// The digest covers the output buffers, and the lines printed in any order.
template <class Backend>
gpux::Expected<difftest::Output> run(const gpux::Device<Backend>& device, const Program& program) {
  const difftest::TestKernel test = as_test_kernel(program);
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(auto loaded, device.load(gpux::Source::ptx(test.text, program.file)));
  GPUX_TRY(auto kernel, loaded.kernel(program.kernel));
  GPUX_TRY(auto input, stream.upload(test.input));
  GPUX_TRY(auto output, stream.upload(difftest::Words(2 * buffer_words)));

  std::vector<gpux::Argument> arguments;
  std::array<std::size_t, 2> used{};
  for (const auto& argument : program.arguments) {
    if (const Data* data = std::get_if<Data>(&argument)) {
      const std::size_t first = buffer_words * used.at(static_cast<std::size_t>(*data))++;
      arguments.emplace_back((*data == Data::in ? input : output).subspan(first, buffer_words));
    } else {
      arguments.push_back(std::get<gpux::Argument>(argument));
    }
  }

  PrintedText printed;
  GPUX_TRY(stream.launch(kernel, program.shape, arguments));
  GPUX_TRY(const auto words, stream.download(output));
  return difftest::Output{difftest::digest_of(words, printed.sorted_lines())};
}

}  // namespace conformance
