// Walks, performs and divides the rows of a copy or a fill, on the CPU.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>

namespace gpux::detail {

template <class Command>
constexpr std::size_t total_bytes(const Command& command) {
  return command.bytes * command.rows.count * command.planes.count;
}

/// Calls `visit` with each row's offsets in the source and in the target, in ascending order.
template <class Command, class Visit>
void for_each_row(const Command& command, Visit visit) {
  const command::Repeat rows = command.rows;
  const command::Repeat planes = command.planes;
  for (std::size_t plane = 0; plane < planes.count; ++plane) {
    for (std::size_t row = 0; row < rows.count; ++row) {
      visit((plane * planes.from_pitch) + (row * rows.from_pitch), (plane * planes.to_pitch) + (row * rows.to_pitch));
    }
  }
}

inline void copy_rows(const command::Copy& copy) {
  const auto in_rows_of = [&, source = copy.from, target = copy.to](std::size_t bytes) {
    for_each_row(copy, [=](std::size_t from, std::size_t to) { std::memcpy(target + to, source + from, bytes); });
  };
  // A row is often one element, which a size that the compiler knows moves without a call.
  switch (copy.bytes) {
    case 1: in_rows_of(1); break;
    case 2: in_rows_of(2); break;
    case 4: in_rows_of(4); break;
    case 8: in_rows_of(8); break;
    default: in_rows_of(copy.bytes);
  }
}

inline void fill_rows(const command::Fill& fill) {
  std::ranges::copy(fill.pattern, fill.to);
  // What is filled is the source for more, and doubles until it would leave the cache.
  constexpr std::size_t cached_bytes = std::size_t{16} << 10U;
  std::size_t source = fill.pattern.size();
  for (std::size_t filled = source; filled < fill.bytes;) {
    const std::size_t bytes = std::min(source, fill.bytes - filled);
    std::memcpy(fill.to + filled, fill.to, bytes);
    filled += bytes;
    if (source < cached_bytes) source = filled;
  }
  for_each_row(fill, [&](std::size_t, std::size_t to) {
    if (to != 0) std::memcpy(fill.to + to, fill.to, fill.bytes);
  });
}

/// The two halves of a copy that goes by way of other memory, where its rows lie side by side.
struct Detour {
  Detour(const command::Copy& copy, std::byte* way, MemoryKind kind) : in(copy), out(copy) {
    in.to = way;
    out.from = way;
    in.to_kind = out.from_kind = kind;
    in.rows.to_pitch = out.rows.from_pitch = copy.bytes;
    in.planes.to_pitch = out.planes.from_pitch = copy.bytes * copy.rows.count;
  }

  command::Copy in;
  command::Copy out;
};

/// Has `copy` read from `aside`, which gets what its ordinary source holds now.
inline Status set_source_aside(command::Copy& copy, std::vector<std::byte>& aside) {
  GPUX_TRY(
      guard(Errc::out_of_memory, "no host memory to set the source aside", [&] { aside.resize(total_bytes(copy)); }));
  const Detour detour(copy, aside.data(), MemoryKind::ordinary);
  copy_rows(detour.in);
  copy = detour.out;
  return {};
}

/// A copy as copies of at most `most_bytes`: parts of a row, rows of a plane, or planes.
class Pieces {
 public:
  Pieces(const command::Copy& whole, std::size_t most_bytes)
      : whole_(whole), extents_{whole.bytes, whole.rows.count, whole.planes.count} {
    for (std::size_t level = 0; level < levels; ++level) {
      steps_[level] = std::clamp<std::size_t>(most_bytes, 1, extents_[level]);
      counts_[level] = (extents_[level] + steps_[level] - 1) / steps_[level];
      most_bytes /= extents_[level];
    }
  }

  [[nodiscard]] std::size_t size() const { return counts_[0] * counts_[1] * counts_[2]; }

  [[nodiscard]] command::Copy operator[](std::size_t index) const {
    const auto cut = [&](std::size_t level, std::size_t& length) {
      const std::size_t start = index % counts_[level] * steps_[level];
      index /= counts_[level];
      length = std::min(steps_[level], extents_[level] - start);
      return start;
    };
    command::Copy piece = whole_;
    const std::size_t byte = cut(0, piece.bytes);
    const std::size_t row = cut(1, piece.rows.count);
    const std::size_t plane = cut(2, piece.planes.count);
    piece.from += byte + (row * piece.rows.from_pitch) + (plane * piece.planes.from_pitch);
    piece.to += byte + (row * piece.rows.to_pitch) + (plane * piece.planes.to_pitch);
    return piece;
  }

 private:
  static constexpr std::size_t levels = 3;

  command::Copy whole_;
  std::array<std::size_t, levels> extents_;
  std::array<std::size_t, levels> steps_{};
  std::array<std::size_t, levels> counts_{};
};

}  // namespace gpux::detail
