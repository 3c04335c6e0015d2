// How fast PTX is read, and that ten times the text takes ten times as long and ten times the memory.
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>
#include <string>

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <gpux/ptx/parse.hpp>
#include <gpux/ptx/signatures.hpp>
#include <gpux/ptx/text.hpp>

namespace {

namespace ptx = gpux::detail::ptx;

constexpr const char* header = ".version 8.0\n.target sm_80\n.address_size 64\n";

/// The kernels of benchmarks/kernels, as nvcc wrote them, without their modules' headers.
std::string compiled_kernels() {
  std::string kernels;
  for (const auto& file : std::filesystem::directory_iterator("benchmarks/kernels")) {
    if (file.path().extension() != ".ptx") continue;
    std::ostringstream text;
    text << std::ifstream(file.path()).rdbuf();
    kernels += text.view().substr(text.view().find(".visible .entry"));
  }
  return kernels;
}

/// Copies of those kernels, each under a name of its own.
std::string many_kernels(std::size_t size) {
  const std::string kernels = compiled_kernels();
  const std::regex name(R"(\.entry \w+)");
  std::string text = header;
  while (text.size() < size) text += std::regex_replace(kernels, name, "$&_" + std::to_string(text.size()));
  return text;
}

/// One unrolled kernel, in which every result has a new register and every step a label.
std::string one_kernel(std::size_t size) {
  std::ostringstream text;
  text << header << ".visible .entry unrolled()\n{\n"
       << "\t.reg .pred %p<4000000>;\n\t.reg .f32 %f<8000000>;\n\t.reg .b64 %rd<4000000>;\n";
  for (std::size_t i = 1; text.view().size() < size; ++i) {
    text << "\tadd.s64 \t%rd" << i << ", %rd" << i - 1 << ", 128;\n"
         << "\tld.global.f32 \t%f" << 2 * i << ", [%rd" << i << "+4];\n"
         << "\tfma.rn.f32 \t%f" << 2 * i + 1 << ", %f" << 2 * i << ", 0f3F000000, %f" << 2 * i - 1 << ";\n"
         << "\tsetp.lt.f32 \t%p" << i << ", %f" << 2 * i + 1 << ", 0f00000000;\n"
         << "\t@%p" << i << " bra \t$L__BB0_" << i << ";\n"
         << "\tst.global.f32 \t[%rd" << i << "], %f" << 2 * i + 1 << ";\n"
         << "$L__BB0_" << i << ":\n";
  }
  text << "\tret;\n}\n";
  return text.str();
}

std::size_t heap_in_use() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

void count_bytes(benchmark::State& state, const std::string& text) {
  state.SetBytesProcessed(static_cast<std::int64_t>(state.iterations()) * static_cast<std::int64_t>(text.size()));
}

/// Each run includes copying the text and destroying the module.
void parse(benchmark::State& state, std::string (*make_text)(std::size_t)) {
  const std::string text = make_text(static_cast<std::size_t>(state.range(0)));
  {
    const std::size_t before = heap_in_use();
    const auto module = ptx::parse(text, "benchmark");
    if (!module) {
      state.SkipWithError(module.error().message().c_str());
      return;
    }
    state.counters["heap_per_byte"] = static_cast<double>(heap_in_use() - before) / static_cast<double>(text.size());
  }
  for ([[maybe_unused]] auto run : state) benchmark::DoNotOptimize(ptx::parse(text, "benchmark"));
  count_bytes(state, text);
}

/// What a backend does before it hands the text to a driver.
void scan(benchmark::State& state) {
  const std::string text = many_kernels(static_cast<std::size_t>(state.range(0)));
  for ([[maybe_unused]] auto run : state) benchmark::DoNotOptimize(ptx::scan_signatures(ptx::normalize(text)));
  count_bytes(state, text);
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(500'000)->Arg(5'000'000)->Arg(50'000'000)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(parse, many_kernels, many_kernels)->Apply(sizes);
BENCHMARK_CAPTURE(parse, one_kernel, one_kernel)->Apply(sizes);
BENCHMARK(scan)->Apply(sizes);

}  // namespace

BENCHMARK_MAIN();
