// Checks the accesses of one node to shared memory a group at a time: those at fixed distances from one another.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/host/jit/access/route.hpp>

namespace gpux::detail::host::jit {

/// A group is checked at its first access. If a later one is wrong, that is noted and the gang runs on to the end of
/// the node, in case another fault comes first. Shared memory has margins, in which that access then lands.
class SharedGroups {
 public:
  struct Checked {
    Value anchor;  ///< In the host.
    Spread spread;
  };

  explicit SharedGroups(Emitter& e) : e_(e) {}

  /// Empty unless the lanes lie close together, in a way that is known now.
  std::optional<Checked> reach(const Step& step, const Datum& address) {
    if (step.space != ptx::Space::shared || address.element() != ir::i32 || address.is_vector() ||
        !address.terms.empty())
      return std::nullopt;
    const Payload payload(step);
    const Spread spread{e_.constant(ir::i64, 0), offsets_from_first(address)};
    if (!is_modest(spread.offsets, reach_bits) || !is_aligned(spread, payload)) return std::nullopt;

    const auto distance_in = [&](const Group& group) {
      return static_cast<std::int32_t>(address.offsets[0] - group.address.offsets[0]);
    };
    auto group = std::ranges::find_if(groups_, [&](const Group& other) {
      const std::int64_t distance = distance_in(other);
      return other.address.base == address.base && other.offsets == spread.offsets && distance % payload.size == 0 &&
             std::abs(distance) < (1 << reach_bits);
    });
    if (group == groups_.end()) group = groups_.insert(group, start_group(step, address, spread.offsets));
    const std::int32_t distance = distance_in(*group);
    group->request.members.push_back({&step, distance, e_.now().serial});
    group->alignment = std::max(group->alignment, payload.size);
    group->lowest = std::min<std::int64_t>(group->lowest, distance);
    group->end = std::max<std::int64_t>(group->end, distance + std::int64_t{payload.size});
    return Checked{group->anchor + static_cast<Bits>(distance), spread};
  }

  /// At the end of the node.
  void finish() {
    if (groups_.empty()) return;
    ir::Builder& builder = e_.builder;
    const ir::Label rest = builder.label();
    builder.jump(rest);
    for (const Group& group : groups_) write_check(group);
    builder.begin(rest);
    if (std::ranges::any_of(groups_, [](const Group& group) { return group.request.members.size() > 1; }))
      e_.stop_unless_done(load(ir::i32, e_.field(offsetof(Workspace, is_doomed))));
    groups_.clear();
  }

 private:
  static constexpr unsigned reach_bits = 15;

  struct Group {
    Datum address;  ///< Of the first member.
    Pattern offsets;
    Request request;
    Value anchor;
    Gap check;
    unsigned alignment = 1;
    std::int64_t lowest = 0;  ///< These two are distances within one lane.
    std::int64_t end = 0;
  };

  Group start_group(const Step& step, const Datum& address, const Pattern& offsets) {
    const Value shared = load_invariant(ir::i64, e_.field(offsetof(Workspace, shared)));
    const Value anchor = shared + resize(address.base + address.offsets[0], ir::i64, true);
    return {address, offsets, e_.request_for(Service::probe, step), anchor, Gap::leave(e_.builder)};
  }

  /// How many addresses from the start of shared memory are followed by `bytes` of it.
  Value room_for(std::int64_t bytes) {
    const SharedLayout& layout = e_.translation.plan.shared;
    const bool is_fixed =
        std::ranges::none_of(layout.addresses, [&](const auto& entry) { return entry.second == layout.dynamic_begin; });
    const Bits needed = layout.stretches.front().begin + static_cast<Bits>(bytes) - 1;
    if (is_fixed && !layout.addresses.empty())
      return e_.constant(ir::i32, std::max<Bits>(layout.dynamic_begin, needed) - needed);
    const Value end = load_invariant(ir::i32, e_.field(offsetof(Workspace, shared_end)));
    return intrinsic("usub.sat", {end, end.like(needed)});
  }

  void write_check(const Group& group) {
    ir::Builder& builder = e_.builder;
    const auto [least, greatest] = range_of(group.offsets);
    const std::int64_t lane_bytes = group.end - group.lowest;
    const std::int64_t gang_bytes = lane_bytes + as_signed(greatest - least);
    std::uint32_t& margin = e_.translation.program.shared_margin;
    margin = std::max(margin, static_cast<std::uint32_t>(gang_bytes));

    const Bits to_lowest = static_cast<Bits>(group.lowest) - e_.translation.plan.shared.stretches.front().begin;
    builder.begin(group.check.start);
    const Value first = group.address.base + group.address.offsets[0];
    const ir::Label doubtful = builder.label();
    const ir::Label wrong = builder.label();
    builder.continue_if(is_multiple(first, group.alignment), wrong, Odds::mostly);
    builder.branch(less(first + (least + to_lowest), room_for(gang_bytes)), group.check.end, doubtful, Odds::mostly);
    builder.begin(doubtful);
    if (!e_.mask().is(all_lanes) && !is_flat(group.offsets)) {
      builder.continue_if(~e_.for_all_running(less(value_of(group.address) + to_lowest, room_for(lane_bytes))),
                          group.check.end, Odds::rarely);
    }
    builder.fall_into(wrong);
    const std::array operands{std::pair(Slot{}, group.address)};
    builder.branch(equal(e_.ask(group.request, operands, e_.mask()), 0), group.check.end, e_.abandon);
  }

  Emitter& e_;
  std::vector<Group> groups_;
};

}  // namespace gpux::detail::host::jit
