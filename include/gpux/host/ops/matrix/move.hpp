// `ldmatrix`, `stmatrix` and `movmatrix`: 8 × 8 matrices of 16-bit elements, each in one register of every lane.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

/// Row r is spread over lanes 4r to 4r + 3, and lies in memory where lane r of the matrix's eight points.
using TileRow = std::array<std::uint32_t, 4>;

inline Row transposed_tile(const Row& tile) {
  Row transposed{};
  // Each word holds parts of two neighbouring rows of the result.
  for (unsigned word = 0; word < 4; ++word) {
    for (unsigned pair = 0; pair < 4; ++pair) {
      const Bits upper = tile[8 * pair + word];
      const Bits lower = tile[8 * pair + 4 + word];
      transposed[8 * word + pair] = (upper & 0xFFFF) | (lower & 0xFFFF) << 16;
      transposed[8 * word + 4 + pair] = (upper >> 16 & 0xFFFF) | (lower & 0xFFFF'0000);
    }
  }
  return transposed;
}

inline Memory::Place tile_row_place(const ptx::Instruction& instruction, const Warp& warp, unsigned lane) {
  return {lane, instruction.space, warp.in[0][lane], sizeof(TileRow)};
}

inline void load_tiles(const ptx::Instruction& instruction, const Warp& warp) {
  for (unsigned index = 0; index < warp.out.size(); ++index) {
    Row& tile = warp.out[index];
    for (unsigned row = 0; row < 8; ++row) {
      TileRow words{};
      warp.memory.read(tile_row_place(instruction, warp, 8 * index + row), std::as_writable_bytes(std::span(words)));
      for (unsigned i = 0; i < words.size(); ++i) tile[4 * row + i] = words[i];
    }
    if (instruction.has(".trans"_mod)) tile = transposed_tile(tile);
  }
}

inline void store_tiles(const ptx::Instruction& instruction, const Warp& warp) {
  const std::span<const Row> tiles = warp.in.subspan(1);
  for (unsigned index = 0; index < tiles.size(); ++index) {
    const Row tile = instruction.has(".trans"_mod) ? transposed_tile(tiles[index]) : tiles[index];
    for (unsigned row = 0; row < 8; ++row) {
      TileRow words{};
      for (unsigned i = 0; i < words.size(); ++i) words[i] = static_cast<std::uint32_t>(tile[4 * row + i]);
      warp.memory.write(std::as_bytes(std::span(words)), tile_row_place(instruction, warp, 8 * index + row));
    }
  }
}

inline void transpose_tile(const ptx::Instruction& /*instruction*/, const Warp& warp) {
  warp.out[0] = transposed_tile(warp.in[0]);
}

}  // namespace gpux::detail::host::ops
