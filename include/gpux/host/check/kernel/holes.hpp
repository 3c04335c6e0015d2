// Tells padding from missing values, among the undefined bytes that a launch has copied into global memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <gpux/host/check/kernel/global_shadow.hpp>

namespace gpux::detail::host::check {

/// What stores of nothing but undefined bytes have left. They are judged at the end, as others may still fill them.
class Holes {
 public:
  struct Store {
    RegionShadow* region = nullptr;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    Culprit by{};
  };

  void add(const Store& store, const Culprit& load) {
    const bool is_in_row = !last_was_hole_ && continues_row(store);
    if (!holes_.empty() && holes_.back().end == store.begin && holes_.back().region == store.region) {
      holes_.back().end = store.end;
    } else if (holes_.size() < most_holes) {
      holes_.push_back({store, load, is_in_row});
    }
    last_ = store;
    last_was_hole_ = true;
  }

  /// For the other threads' stores by an instruction that may leave holes.
  void add_value(const Store& store) {
    if (last_was_hole_ && continues_row(store)) holes_.back().is_in_row = true;
    last_ = store;
    last_was_hole_ = false;
  }

  std::optional<Error> verdict(const Launch& launch) {
    std::ranges::sort(holes_, {}, [](const Hole& hole) { return std::pair(hole.begin, order_of(hole)); });
    std::optional<Hole> worst;
    for (auto next = holes_.begin(); next != holes_.end();) {
      Hole hole = *next;
      for (++next; next != holes_.end() && next->region == hole.region && next->begin <= hole.end; ++next) {
        hole.end = std::max(hole.end, next->end);
        hole.is_in_row |= next->is_in_row;
      }
      if (trim_to_fault(hole) && (!worst || order_of(hole) < order_of(*worst))) worst = hole;
    }
    if (!worst) return std::nullopt;
    const Finding::Memory memory = memory_of(launch, worst->region->region, worst->begin);
    const std::string what =
        describe(Action::write, worst->by.bytes, memory) + " copies a value that nothing has written";
    return Report(launch, {FaultKind::uninitialized, what, memory})
        .by(worst->by)
        .by(worst->load, "it was read ")
        .error();
  }

 private:
  struct Hole : Store {
    Culprit load;
    bool is_in_row;  ///< The same instruction put another thread's value next to it.
  };

  static constexpr std::size_t most_holes = 1 << 18;
  static constexpr std::uint64_t usual_alignment = 16;
  static constexpr std::uint64_t widest_alignment = 64;
  /// So many values in a row and one missing are an array, rather than a structure that threads copy together.
  static constexpr std::uint64_t shortest_array = 31;

  [[nodiscard]] bool continues_row(const Store& store) const {
    return last_.by.instruction == store.by.instruction && last_.by.thread != store.by.thread &&
           (last_.end == store.begin || last_.begin == store.end);
  }

  /// Unlike their addresses, the same on every run.
  static std::tuple<std::uint64_t, unsigned, std::uint32_t, std::uint64_t> order_of(const Hole& hole) {
    return {hole.by.block, hole.by.thread, hole.by.instruction->line, hole.begin - hole.region->region.begin};
  }

  static bool is_undefined(const Hole& hole, std::uint64_t address) {
    const Region& region = hole.region->region;
    return address - region.begin < region.size && region.defined[address - region.begin] == 0;
  }

  /// Whether this launch has given values to all the `count` bytes from `begin`.
  static bool holds_values(const Hole& hole, std::uint64_t begin, std::uint64_t count) {
    for (std::uint64_t address = begin; address != begin + count; ++address) {
      if (!hole.region->was_written(address) || is_undefined(hole, address)) return false;
    }
    return true;
  }

  static bool adjoins_values(const Hole& hole, std::uint64_t begin, std::uint64_t end, std::uint64_t count) {
    return holds_values(hole, begin - count, count) || holds_values(hole, end, count);
  }

  /// Padding is shorter than its structure's alignment, and is stored along with a member.
  static bool is_padding(const Hole& hole, std::uint64_t begin, std::uint64_t end) {
    // The store of the member may have covered some of it.
    while (end - begin < widest_alignment && is_undefined(hole, begin - 1) && hole.region->was_written(begin - 1))
      --begin;
    while (end - begin < widest_alignment && is_undefined(hole, end) && hole.region->was_written(end)) ++end;
    // Compilers copy an over-aligned structure by vectors, or by bytes when they do not optimise.
    const bool may_be_wide = !hole.is_in_row && (hole.by.bytes == usual_alignment || hole.by.bytes == 1);
    const std::uint64_t alignment =
        may_be_wide ? std::clamp(end & (0 - end), usual_alignment, widest_alignment) : usual_alignment;
    if (end - begin >= alignment || !adjoins_values(hole, begin, end, 1)) return false;
    return !hole.is_in_row || !adjoins_values(hole, begin, end, shortest_array * hole.by.bytes);
  }

  /// Moves the hole's beginning to the first bytes that are still undefined and are no padding, if there are any.
  static bool trim_to_fault(Hole& hole) {
    if (hole.region->region.defined == nullptr) return hole.end - hole.begin >= usual_alignment;
    for (std::uint64_t end = hole.begin; hole.begin < hole.end; hole.begin = ++end) {
      while (end < hole.end && is_undefined(hole, end)) ++end;
      if (end > hole.begin && !is_padding(hole, hole.begin, end)) return true;
    }
    return false;
  }

  std::vector<Hole> holes_;
  Store last_;
  bool last_was_hole_ = false;
};

}  // namespace gpux::detail::host::check
