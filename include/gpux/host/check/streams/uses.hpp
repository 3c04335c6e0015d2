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

/// All of `ranges`, which lie in one region.
inline Use whole_use(const AddressSpace& space, const char* work, Mode mode, std::vector<Range> ranges) {
  const std::uint64_t begin = ranges.front().begin;
  const Region region = space.nearest(begin).value_or(Region{});
  std::uint64_t bytes = 0;
  for (const Range range : ranges) bytes += range.end - range.begin;
  return {
      access_to(region, mode,
                {.action = writes(mode) ? Finding::Action::write : Finding::Action::read, .bytes = bytes, .work = work},
                {.name = region.name, .size = region.size, .offset = static_cast<std::int64_t>(begin - region.begin)}),
      std::move(ranges)};
}

inline std::vector<Use> uses_of(const AddressSpace& space, const command::Copy& copy) {
  std::vector<Use> uses;
  // An ordinary target may lie in pinned memory. An ordinary source was read when the copy was submitted.
  std::vector<Range> written = written_by(copy);
  if (const auto region = space.overlapping(written.front().begin, written.back().end - written.front().begin)) {
    for (Range& range : written) range = {std::max(range.begin, region->begin), std::min(range.end, region->end())};
    std::erase_if(written, [](Range range) { return range.begin >= range.end; });
    if (!written.empty()) uses.push_back(whole_use(space, "copy", Mode::write, std::move(written)));
  }
  if (copy.from_kind != MemoryKind::ordinary) uses.push_back(whole_use(space, "copy", Mode::read, read_by(copy)));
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
