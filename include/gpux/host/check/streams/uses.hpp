// The memory that a copy, a fill or a launch uses, in one form.
#pragma once

#include <algorithm>
#include <climits>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/finding.hpp>
#include <gpux/host/address_space.hpp>
#include <gpux/host/check/streams/access.hpp>
#include <gpux/host/engine.hpp>

namespace gpux::detail::host::check::streams {

struct Use {
  Access access;
  std::vector<Range> ranges;  ///< Ascending and apart.
};

inline Access access_to(const Region& region, Mode mode, Finding::Party party, Finding::Memory memory) {
  Access access{mode, std::move(party), std::move(memory), region.begin};
  if (region.storage) access.storage = region.storage;
  return access;
}

/// All of `range`, which lies in one region.
inline Use whole_use(const AddressSpace& space, const char* work, Mode mode, Range range) {
  const Region region = space.nearest(range.begin).value_or(Region{});
  return {
      access_to(
          region, mode,
          {.action = writes(mode) ? Finding::Action::write : Finding::Action::read,
           .bytes = range.end - range.begin,
           .work = work},
          {.name = region.name, .size = region.size, .offset = static_cast<std::int64_t>(range.begin - region.begin)}),
      {range}};
}

inline std::vector<Use> uses_of(const AddressSpace& space, const command::Copy& copy) {
  std::vector<Use> uses;
  // An ordinary target may lie in pinned memory. An ordinary source was read when the copy was submitted.
  const Range to = range_of(copy.to, copy.bytes);
  if (const auto region = space.overlapping(to.begin, copy.bytes)) {
    uses.push_back(
        whole_use(space, "copy", Mode::write, {std::max(to.begin, region->begin), std::min(to.end, region->end())}));
  }
  if (copy.from_kind != MemoryKind::ordinary)
    uses.push_back(whole_use(space, "copy", Mode::read, range_of(copy.from, copy.bytes)));
  return uses;
}

/// In an order that does not depend on where the buffers happen to lie.
inline std::vector<Use> uses_of(const AddressSpace& space, std::vector<Footprint> footprints) {
  std::ranges::sort(footprints, {}, [](const Footprint& footprint) {
    return std::tuple(footprint.memory.argument.value_or(INT_MAX), footprint.memory.name, footprint.memory.size);
  });
  std::vector<Use> uses;
  for (Footprint& footprint : footprints) {
    const std::optional<Region> region = space.nearest(footprint.region);
    if (!region || region->begin != footprint.region) continue;  // The kernel freed it.
    for (const auto& [mode, use] :
         {std::pair(Mode::write, &footprint.written), std::pair(Mode::shared_write, &footprint.shared_written),
          std::pair(Mode::read, &footprint.read), std::pair(Mode::shared_read, &footprint.shared_read)}) {
      if (!use->ranges.empty())
        uses.push_back({access_to(*region, mode, use->first, footprint.memory), std::move(use->ranges)});
    }
  }
  return uses;
}

}  // namespace gpux::detail::host::check::streams
