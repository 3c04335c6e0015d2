// One command's use of one piece of memory, as the checker of streams remembers it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <gpux/core/finding.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/host/engine.hpp>

namespace gpux::detail::host::check::streams {

using Range = Footprint::Range;

inline Range range_of(const std::byte* address, std::size_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  return {begin, begin + bytes};
}

/// The bytes that a copy reads, or that a copy or a fill writes: ascending and apart.
template <class Command>
std::vector<Range> ranges_of(const Command& command, const std::byte* start, bool is_source) {
  std::vector<Range> ranges;
  for_each_row(command, [&](std::size_t from, std::size_t to) {
    const Range row = range_of(start + (is_source ? from : to), command.bytes);
    if (!ranges.empty() && ranges.back().end == row.begin) {
      ranges.back().end = row.end;
    } else {
      ranges.push_back(row);
    }
  });
  return ranges;
}

inline std::vector<Range> read_by(const command::Copy& copy) { return ranges_of(copy, copy.from, true); }

template <class Command>
std::vector<Range> written_by(const Command& command) {
  return ranges_of(command, command.to, false);
}

constexpr bool overlap(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }

/// The shared ones are atomic or volatile.
enum class Mode : std::uint8_t { write, shared_write, read, shared_read };
inline constexpr std::size_t mode_count = 4;

constexpr bool writes(Mode mode) { return mode == Mode::write || mode == Mode::shared_write; }
constexpr bool is_shared(Mode mode) { return mode == Mode::shared_write || mode == Mode::shared_read; }
constexpr bool conflict(Mode a, Mode b) { return (writes(a) || writes(b)) && !(is_shared(a) && is_shared(b)); }

struct Access {
  Mode mode = Mode::read;
  Finding::Party party{};
  Finding::Memory memory{};
  std::uint64_t region = 0;  ///< Where the memory begins.
  /// Set if the memory has storage. Once that is gone, the same addresses are other memory.
  std::optional<std::weak_ptr<const void>> storage{};
  unsigned stream = 0;  ///< Its number in reports.
  bool is_in_graph = false;
  std::uint64_t tick = 0;  ///< The command's place in that stream's work.

  [[nodiscard]] bool is_stale() const { return storage && storage->expired(); }
};

}  // namespace gpux::detail::host::check::streams
