// Fills memory with a pattern of any size, where the driver has only words of 1, 2 and 4 bytes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <cuda.h>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/copy.hpp>

namespace gpux::detail::cuda {

/// The start of `pattern`, if the rest repeats it and it is a word; else all of `pattern`.
inline std::span<const std::byte> shortest_period(std::span<const std::byte> pattern) {
  for (std::size_t size = 1; size <= sizeof(std::uint32_t) && pattern.size() % size == 0; size *= 2) {
    if (std::ranges::equal(pattern.subspan(size), pattern.first(pattern.size() - size))) return pattern.first(size);
  }
  return pattern;
}

/// `word` has 1, 2 or 4 bytes, and `to` is aligned to that.
inline Status set_words(const Driver& driver, CUstream stream, CUdeviceptr to, std::span<const std::byte> word,
                        std::size_t count) {
  std::uint32_t value = 0;
  std::memcpy(&value, word.data(), word.size());
  switch (word.size()) {
    case 1: return driver.set_8(to, static_cast<std::uint8_t>(value), count, stream);
    case 2: return driver.set_16(to, static_cast<std::uint16_t>(value), count, stream);
    default: return driver.set_32(to, value, count, stream);
  }
}

/// As above, in each of `rows`.
inline Status set_rows(const Driver& driver, CUstream stream, CUdeviceptr to, std::span<const std::byte> word,
                       std::size_t count, const command::Repeat& rows) {
  if (rows.count == 1) return set_words(driver, stream, to, word, count);
  std::uint32_t value = 0;
  std::memcpy(&value, word.data(), word.size());
  switch (word.size()) {
    case 1: return driver.set_rows_8(to, rows.to_pitch, static_cast<std::uint8_t>(value), count, rows.count, stream);
    case 2: return driver.set_rows_16(to, rows.to_pitch, static_cast<std::uint16_t>(value), count, rows.count, stream);
    default: return driver.set_rows_32(to, rows.to_pitch, value, count, rows.count, stream);
  }
}

/// `part` is filled, and is the first of `count` such, `pitch` bytes apart. What is filled doubles: `length` is the
/// member of `part` that grows with it.
inline Status replicate(const Driver& driver, CUstream stream, command::Copy& part, std::size_t& length,
                        std::size_t count, std::size_t pitch) {
  const std::size_t unit = length;
  std::byte* const start = part.to;
  for (std::size_t filled = 1; filled < count; filled *= 2) {
    length = unit * std::min(filled, count - filled);
    part.to = start + (filled * pitch);
    GPUX_TRY(copy(driver, stream, part));
  }
  length = unit * count;
  part.to = start;
  return {};
}

/// The context is current.
inline Status fill(const Driver& driver, CUstream stream, const command::Fill& fill) {
  const CUdeviceptr to = device_pointer(fill.to);
  const std::span<const std::byte> pattern = shortest_period(fill.pattern);
  std::size_t word = sizeof(std::uint32_t);
  while (pattern.size() % word != 0 || to % word != 0) word /= 2;

  const std::size_t row_pitch = fill.rows.to_pitch;
  const std::size_t plane_pitch = fill.planes.to_pitch;
  command::Copy part{fill.to,
                     fill.to,
                     pattern.size(),
                     MemoryKind::device,
                     MemoryKind::device,
                     {1, row_pitch, row_pitch},
                     {1, plane_pitch, plane_pitch}};
  if (pattern.size() == word) {
    GPUX_TRY(set_rows(driver, stream, to, pattern, fill.bytes / word, fill.rows));
    part.bytes = fill.bytes;
    part.rows.count = fill.rows.count;
  } else {
    for (std::size_t offset = 0; offset < pattern.size(); offset += word) {
      GPUX_TRY(set_words(driver, stream, to + offset, pattern.subspan(offset, word), 1));
    }
    GPUX_TRY(replicate(driver, stream, part, part.bytes, fill.bytes / pattern.size(), pattern.size()));
    GPUX_TRY(replicate(driver, stream, part, part.rows.count, fill.rows.count, row_pitch));
  }
  return replicate(driver, stream, part, part.planes.count, fill.planes.count, plane_pitch);
}

}  // namespace gpux::detail::cuda
