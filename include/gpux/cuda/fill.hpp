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

/// The widest word that the driver can set, for a pattern that starts at `to`.
inline std::size_t word_size(std::span<const std::byte> pattern, CUdeviceptr to) {
  std::size_t word = sizeof(std::uint32_t);
  while (pattern.size() % word != 0 || to % word != 0) word /= 2;
  return word;
}

/// Whether `fill`, below, copies as well as sets.
inline bool needs_copies(const command::Fill& fill) {
  const std::span<const std::byte> pattern = shortest_period(fill.pattern);
  return fill.planes.count > 1 || pattern.size() != word_size(pattern, device_pointer(fill.to));
}

/// `count` words in each of `rows`. `word` has 1, 2 or 4 bytes, and `to` is aligned to that.
inline CUDA_MEMSET_NODE_PARAMS words_at(CUdeviceptr to, std::span<const std::byte> word, std::size_t count,
                                        const command::Repeat& rows = {}) {
  CUDA_MEMSET_NODE_PARAMS words{to, rows.to_pitch, 0, static_cast<unsigned>(word.size()), count, rows.count};
  std::memcpy(&words.value, word.data(), word.size());
  return words;
}

/// Gives the parts of a fill to a stream, as a `Chain` gives them to a graph. The context is current.
struct StreamSink {
  const Driver& driver;
  CUstream stream;

  [[nodiscard]] Status copy(const command::Copy& command) const { return cuda::copy(driver, stream, command); }

  [[nodiscard]] Status set(const CUDA_MEMSET_NODE_PARAMS& words) const {
    switch (words.elementSize) {
      case 1: return set_as<std::uint8_t>(words, driver.set_8, driver.set_rows_8);
      case 2: return set_as<std::uint16_t>(words, driver.set_16, driver.set_rows_16);
      default: return set_as<std::uint32_t>(words, driver.set_32, driver.set_rows_32);
    }
  }

  template <class Word, class SetRow, class SetRows>
  [[nodiscard]] Status set_as(const CUDA_MEMSET_NODE_PARAMS& words, const SetRow& set_row,
                              const SetRows& set_rows) const {
    const auto value = static_cast<Word>(words.value);
    if (words.height == 1) return set_row(words.dst, value, words.width, stream);
    return set_rows(words.dst, words.pitch, value, words.width, words.height, stream);
  }
};

/// `part` is filled, and is the first of `count` such, `pitch` bytes apart. What is filled doubles: `length` is the
/// member of `part` that grows with it.
template <class Sink>
Status replicate(Sink& sink, command::Copy& part, std::size_t& length, std::size_t count, std::size_t pitch) {
  const std::size_t unit = length;
  std::byte* const start = part.to;
  for (std::size_t filled = 1; filled < count; filled *= 2) {
    length = unit * std::min(filled, count - filled);
    part.to = start + (filled * pitch);
    GPUX_TRY(sink.copy(part));
  }
  length = unit * count;
  part.to = start;
  return {};
}

template <class Sink>
Status fill(Sink& sink, const command::Fill& fill) {
  const CUdeviceptr to = device_pointer(fill.to);
  const std::span<const std::byte> pattern = shortest_period(fill.pattern);
  const std::size_t word = word_size(pattern, to);

  const std::size_t row_pitch = fill.rows.to_pitch;
  const std::size_t plane_pitch = fill.planes.to_pitch;
  command::Copy part{
      fill.to, fill.to, pattern.size(), fill.kind, fill.kind, {1, row_pitch, row_pitch}, {1, plane_pitch, plane_pitch}};
  if (pattern.size() == word) {
    GPUX_TRY(sink.set(words_at(to, pattern, fill.bytes / word, fill.rows)));
    part.bytes = fill.bytes;
    part.rows.count = fill.rows.count;
  } else {
    for (std::size_t offset = 0; offset < pattern.size(); offset += word) {
      GPUX_TRY(sink.set(words_at(to + offset, pattern.subspan(offset, word), 1)));
    }
    GPUX_TRY(replicate(sink, part, part.bytes, fill.bytes / pattern.size(), pattern.size()));
    GPUX_TRY(replicate(sink, part, part.rows.count, fill.rows.count, row_pitch));
  }
  return replicate(sink, part, part.planes.count, fill.planes.count, plane_pitch);
}

}  // namespace gpux::detail::cuda
