// Finds the function that defines an instruction which the lanes of a warp carry out together.
#pragma once

#include <gpux/host/ops/matrix/mma.hpp>
#include <gpux/host/ops/matrix/move.hpp>
#include <gpux/host/ops/matrix/quad_pair.hpp>
#include <gpux/host/ops/matrix/wgmma.hpp>
#include <gpux/host/ops/matrix/wmma.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/shuffle.hpp>
#include <gpux/host/ops/vote.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

inline WarpFunction mma_function(const ptx::Instruction& instruction) {
  const bool by_quad_pairs = instruction.shape.k == 4 && instruction.types[1] == ptx::Type::f16;
  return by_quad_pairs ? quad_pair::multiply_fragments : multiply_fragments;
}

inline WarpFunction wmma_function(const ptx::Instruction& instruction) {
  if (instruction.has(".load"_mod)) return wmma::load;
  return instruction.has(".store"_mod) ? wmma::store : wmma::multiply_fragments;
}

/// Null for any other instruction, and for those that only wait or name lanes, which are an engine's own:
/// `activemask`, `bar.warp.sync`, and the `fence`, `commit_group` and `wait_group` of `wgmma`.
inline WarpFunction warp_function(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case "shfl"_op: return shuffle;
    case "vote"_op: return vote;
    case "match"_op: return instruction.has(".any"_mod) ? match_any : match_all;
    case "redux"_op: return reduce_members;
    case "elect"_op: return elect;
    case "ldmatrix"_op: return load_tiles;
    case "stmatrix"_op: return store_tiles;
    case "movmatrix"_op: return transpose_tile;
    case "mma"_op: return mma_function(instruction);
    case "wmma"_op: return wmma_function(instruction);
    case "wgmma"_op: return instruction.has(".mma_async"_mod) ? wgmma::multiply : nullptr;
    default: return nullptr;
  }
}

}  // namespace gpux::detail::host::ops
