// Whether copies write bytes that they also use otherwise.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/memory/strides.hpp>

namespace gpux::detail {

inline std::intptr_t number_of(const std::byte* address) { return reinterpret_cast<std::intptr_t>(address); }

/// For a copy of one row.
inline bool sides_overlap(const command::Copy& copy) {
  return std::cmp_less(std::abs(number_of(copy.from) - number_of(copy.to)), copy.bytes);
}

/// For copies of one row each.
inline bool any_overlap(std::span<const command::Copy> copies) {
  struct Use {
    const std::byte* begin;
    std::size_t bytes;
    bool writes;
  };
  std::vector<Use> uses;
  uses.reserve(2 * copies.size());
  for (const command::Copy& copy : copies) {
    uses.push_back({copy.from, copy.bytes, false});
    uses.push_back({copy.to, copy.bytes, true});
  }
  std::ranges::sort(uses, {}, &Use::begin);
  std::intptr_t used_end = 0;
  std::intptr_t written_end = 0;
  for (const Use& use : uses) {
    if (number_of(use.begin) < (use.writes ? used_end : written_end)) return true;
    const std::intptr_t end = number_of(use.begin + use.bytes);
    used_end = std::max(used_end, end);
    if (use.writes) written_end = end;
  }
  return false;
}

/// For a simplified copy: whether each step in the target clears all that the shorter steps cover, as it does in any
/// slice or transposition of an array.
inline bool target_nests(const StridedCopy& copy) {
  auto covered = static_cast<std::ptrdiff_t>(copy.block.bytes);
  for (const Axis& axis : copy.axes) {
    if (axis.to < covered) return false;
    covered += steps(axis.count - 1, axis.to);
  }
  return true;
}

/// Decides whether a distance is a sum of strides, each taken no more than so many times.
class StrideSums {
 public:
  void add(std::ptrdiff_t stride, std::size_t most_times) {
    if (stride == 0 || most_times == 0) return;
    const auto place = std::ranges::lower_bound(terms_, stride, std::greater(), &Term::stride);
    if (place != terms_.end() && place->stride == stride) {
      place->reach += steps(most_times, stride);
    } else {
      terms_.insert(place, {stride, steps(most_times, stride)});
    }
    reach_ += steps(most_times, stride);
  }

  /// The problem is hard in general, so the answer is also yes where it is not found soon.
  bool may_reach(std::ptrdiff_t distance) { return search(0, distance, reach_); }

 private:
  struct Term {
    std::ptrdiff_t stride;
    std::ptrdiff_t reach;
  };

  /// `reach` is that of the terms from `index` on.
  bool search(std::size_t index, std::ptrdiff_t distance, std::ptrdiff_t reach) {
    if (distance < 0 || distance > reach) return false;
    if (distance == 0 || --patience_ < 0) return true;
    std::ptrdiff_t unit = 0;
    for (const Term& term : std::span(terms_).subspan(index)) {
      if (term.stride > 1) unit = std::gcd(unit, term.stride);
    }
    // Only single bytes can make up what the longer strides leave over.
    if (unit > 0 && distance % unit > (terms_.back().stride == 1 ? terms_.back().reach : 0)) return false;
    const auto [stride, its_reach] = terms_[index];
    const std::ptrdiff_t rest = reach - its_reach;
    for (std::ptrdiff_t taken = std::min(its_reach, distance / stride * stride); taken >= 0 && distance - taken <= rest;
         taken -= stride) {
      if (search(index + 1, distance - taken, rest)) return true;
    }
    return false;
  }

  std::vector<Term> terms_;  // The longest stride first.
  std::ptrdiff_t reach_ = 0;
  std::ptrdiff_t patience_ = std::ptrdiff_t{1} << 20U;
};

/// For a simplified copy. Sides may interleave, as two columns of a matrix do, and yet share no byte: they share one if
/// steps up from the source's lowest byte, and down from the target's highest, can meet.
inline bool sides_may_overlap(const StridedCopy& copy) {
  std::ptrdiff_t distance = number_of(copy.block.to + copy.block.bytes - 1) - number_of(copy.block.from);
  StrideSums sums;
  sums.add(1, 2 * (copy.block.bytes - 1));
  for (const Axis& axis : copy.axes) {
    distance += steps(axis.count - 1, axis.to - std::min<std::ptrdiff_t>(axis.from, 0));
    sums.add(std::abs(axis.from), axis.count - 1);
    sums.add(axis.to, axis.count - 1);
  }
  return sums.may_reach(distance);
}

}  // namespace gpux::detail
