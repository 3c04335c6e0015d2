// `wmma`: loads, products and stores of fragments. PTX calls their layout opaque; these are Hopper's.
#pragma once

#include <array>
#include <cstddef>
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

/// Of the matrix whose rows are the lines in memory. Elements that stay together in a register count as one.
inline Tiling tiling_in_memory(const ptx::Instruction& instruction) {
  const Tiling plain = tiling_of(instruction);
  const Tiling tiling = instruction.layouts[0] == ptx::Layout::row ? plain : plain.transposed();
  const unsigned packed = Tiling::elements_in_register(tiling.size.type);
  if (tiling.layout != ptx::Layout::row || packed == 1) return tiling;
  return {{ptx::Type::b32, tiling.size.rows, tiling.size.columns / packed},
          tiling.layout,
          tiling.run / packed,
          tiling.stack};
}

/// The lines of any fragment, without gaps.
template <class Element>
using Lines = std::array<Element, 1024 / sizeof(Element)>;

/// Calls `visit` with `Lines` of elements of this type. Those of less than a byte always stay together.
template <class Visit>
void with_lines(ptx::Type type, Visit visit) {
  switch (ptx::bits_of(type)) {
    case 8: visit(Lines<std::uint8_t>{}); break;
    case 16: visit(Lines<std::uint16_t>{}); break;
    case 32: visit(Lines<std::uint32_t>{}); break;
    default: visit(Lines<std::uint64_t>{}); break;
  }
}

/// Calls `move(place, part of lines)` for each piece of the matrix at `address`. What is left of `sources` is the
/// stride, in elements, if there is one.
template <class Move>
void for_each_piece(const ptx::Instruction& instruction, std::uint64_t address, Sources sources,
                    std::span<std::byte> lines, Move move) {
  const StoredMatrix stored(tiling_of(instruction).size, instruction.layouts[0]);
  const unsigned line_bytes = stored.line_bytes();
  const std::uint64_t pitch =
      sources.empty() ? line_bytes : sources.next_uniform() * ptx::bits_of(instruction.type()) / 8;
  const unsigned alignment = ptx::bytes_of(instruction.type());
  stored.for_each_piece([&](unsigned line, unsigned byte, unsigned length) {
    move(Memory::Place{0, instruction.space, address + line * pitch + byte, alignment},
         lines.subspan(line * line_bytes + byte, length));
  });
}

inline void load(const ptx::Instruction& instruction, const Warp& warp) {
  const Tiling tiling = tiling_in_memory(instruction);
  Sources sources(instruction, warp.in);
  const std::uint64_t address = sources.next_uniform();
  with_lines(tiling.size.type, [&](auto&& lines) {
    for_each_piece(instruction, address, sources, std::as_writable_bytes(std::span(lines)),
                   [&](const Memory::Place& place, std::span<std::byte> piece) { warp.memory.read(place, piece); });
    scatter(tiling, warp.out, [&](std::size_t index) { return Bits{lines[index]}; });
  });
}

inline void store(const ptx::Instruction& instruction, const Warp& warp) {
  const Tiling tiling = tiling_in_memory(instruction);
  Sources sources(instruction, warp.in);
  const std::uint64_t address = sources.next_uniform();
  const std::span<const Row> registers = sources.next();
  with_lines(tiling.size.type, [&]<class Element, std::size_t count>(std::array<Element, count>&& lines) {
    for_each_element(tiling, registers, [&](Bits word, unsigned shift, std::size_t index) {
      lines[index] = static_cast<Element>(word >> shift);
    });
    for_each_piece(instruction, address, sources, std::as_writable_bytes(std::span(lines)),
                   [&](const Memory::Place& place, std::span<std::byte> piece) { warp.memory.write(piece, place); });
  });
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
