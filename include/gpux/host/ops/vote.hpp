// `vote`, `match`, `redux` and `elect`: the lanes that take part compare or combine one value each.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include <gpux/host/ops/lane_set.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

/// The members whose first source equals `value`.
inline std::uint32_t members_holding(const Warp& warp, Bits value) {
  std::uint32_t holders = 0;
  for (unsigned lane = 0; lane < warp_size; ++lane) holders |= std::uint32_t{warp.in[0][lane] == value} << lane;
  return holders & warp.members;
}

inline unsigned first_member(const Warp& warp) { return *LaneSet{warp.members}; }

inline void vote(const ptx::Instruction& instruction, const Warp& warp) {
  const std::uint32_t ayes = members_holding(warp, 1);
  Bits result = ayes;
  if (instruction.has(".all"_mod)) result = Bits{ayes == warp.members};
  if (instruction.has(".any"_mod)) result = Bits{ayes != 0};
  if (instruction.has(".uni"_mod)) result = Bits{ayes == 0 || ayes == warp.members};
  warp.out[0].fill(result);
}

inline void match_any(const ptx::Instruction& /*instruction*/, const Warp& warp) {
  for (const unsigned lane : LaneSet{warp.members}) warp.out[0][lane] = members_holding(warp, warp.in[0][lane]);
}

inline void match_all(const ptx::Instruction& /*instruction*/, const Warp& warp) {
  const bool alike = members_holding(warp, warp.in[0][first_member(warp)]) == warp.members;
  warp.out[0].fill(alike ? warp.members : 0);
  if (warp.out.size() > 1) warp.out[1].fill(Bits{alike});
}

template <class T, class Combine>
T fold_members(const Warp& warp, Combine combine) {
  LaneSet rest{warp.members};
  auto result = static_cast<T>(warp.in[0][*rest]);
  ++rest;
  for (const unsigned lane : rest) result = combine(result, static_cast<T>(warp.in[0][lane]));
  return result;
}

template <class T>
std::uint32_t extreme_of_members(const ptx::Instruction& instruction, const Warp& warp) {
  const bool least = instruction.has(".min"_mod);
  return static_cast<std::uint32_t>(
      fold_members<T>(warp, [least](T a, T b) { return least ? std::min(a, b) : std::max(a, b); }));
}

inline std::uint32_t reduction_of_members(const ptx::Instruction& instruction, const Warp& warp) {
  if (instruction.has(".add"_mod)) return fold_members<std::uint32_t>(warp, std::plus{});
  if (instruction.has(".and"_mod)) return fold_members<std::uint32_t>(warp, std::bit_and{});
  if (instruction.has(".or"_mod)) return fold_members<std::uint32_t>(warp, std::bit_or{});
  if (instruction.has(".xor"_mod)) return fold_members<std::uint32_t>(warp, std::bit_xor{});
  return ptx::is_signed(instruction.type()) ? extreme_of_members<std::int32_t>(instruction, warp)
                                            : extreme_of_members<std::uint32_t>(instruction, warp);
}

inline void reduce_members(const ptx::Instruction& instruction, const Warp& warp) {
  warp.out[0].fill(reduction_of_members(instruction, warp));
}

/// PTX lets any member win; the hardware picks the lowest.
inline void elect(const ptx::Instruction& /*instruction*/, const Warp& warp) {
  const unsigned leader = first_member(warp);
  warp.out.front().fill(leader);
  warp.out.back().fill(0);
  warp.out.back()[leader] = 1;
}

}  // namespace gpux::detail::host::ops
