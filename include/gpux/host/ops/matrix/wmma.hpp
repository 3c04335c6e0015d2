// `wmma`: loads, products and stores of fragments. PTX calls their layout opaque; these are Hopper's.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <gpux/host/ops/matrix/fragment.hpp>
#include <gpux/host/ops/matrix/fused_sum.hpp>
#include <gpux/host/ops/matrix/matrix.hpp>
#include <gpux/host/ops/matrix/product.hpp>
#include <gpux/host/ops/matrix/stored.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::wmma {

inline Tiling tiling_of(const ptx::Instruction& instruction) {
  const auto [m, n, k] = instruction.shape;
  if (instruction.has(".a"_mod)) return Tiling::of_a(instruction.type(), m, k);
  if (instruction.has(".b"_mod)) return Tiling::of_b(instruction.type(), k, n);
  return Tiling::of_accumulator(instruction.type(), m, n);
}

/// Finds the bytes of a matrix at `address`. What is left of `sources` is the stride, in elements, if there is one.
inline auto locator(const ptx::Instruction& instruction, const StoredMatrix& stored, std::uint64_t address,
                    Sources sources) {
  const std::uint64_t pitch =
      sources.empty() ? stored.line_bytes() : sources.next_uniform() * ptx::bits_of(instruction.type()) / 8;
  return [&instruction, address, pitch](unsigned line, unsigned byte) {
    return Memory::Place{0, instruction.space, address + line * pitch + byte, ptx::bytes_of(instruction.type())};
  };
}

inline void load(const ptx::Instruction& instruction, const Warp& warp) {
  const Tiling tiling = tiling_of(instruction);
  const StoredMatrix stored(tiling.size, instruction.layouts[0]);
  Sources sources(instruction, warp.in);
  const std::uint64_t address = sources.next_uniform();
  scatter(stored.read(warp.memory, locator(instruction, stored, address, sources)), tiling, warp.out);
}

inline void store(const ptx::Instruction& instruction, const Warp& warp) {
  const Tiling tiling = tiling_of(instruction);
  const StoredMatrix stored(tiling.size, instruction.layouts[0]);
  Sources sources(instruction, warp.in);
  const std::uint64_t address = sources.next_uniform();
  const Matrix matrix = gather(tiling, sources.next());
  stored.write(matrix, warp.memory, locator(instruction, stored, address, sources));
}

/// Of D, A, B and C. Where the factors are f16, only the first and the last are written.
inline std::array<ptx::Type, 4> types_of(const ptx::Instruction& instruction) {
  const auto& types = instruction.types;
  return types[2] == ptx::Type::none ? std::array{types[0], ptx::Type::f16, ptx::Type::f16, types[1]} : types;
}

inline void multiply_fragments(const ptx::Instruction& instruction, const Warp& warp) {
  using ptx::Type;
  const auto [m, n, k] = instruction.shape;
  const auto [d_type, a_type, b_type, c_type] = types_of(instruction);

  Sources sources(instruction, warp.in);
  const Factors factors{gather(Tiling::of_a(a_type, m, k), sources.next()),
                        gather(Tiling::of_b(b_type, k, n), sources.next())};
  Matrix accumulator = gather(Tiling::of_accumulator(c_type, m, n), sources.next());
  if (d_type == Type::f32) accumulator.convert_to(d_type);

  if (a_type == Type::tf32) {  // Hopper's assembler makes two steps of it, unlike `mma.m16n8k8`.
    const FusedSum sum(factors);
    sum.add_to(accumulator, 0, 4);
    sum.add_to(accumulator, 4, 4);
  } else {
    add_product(instruction, factors, accumulator);
  }
  accumulator.convert_to(d_type);
  scatter(accumulator, Tiling::of_accumulator(d_type, m, n), warp.out);
}

}  // namespace gpux::detail::host::ops::wmma
