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

/// The context is current.
inline Status fill(const Driver& driver, CUstream stream, const command::Fill& fill) {
  const CUdeviceptr to = device_pointer(fill.to);
  const std::span<const std::byte> pattern = shortest_period(fill.pattern);
  std::size_t word = sizeof(std::uint32_t);
  while (pattern.size() % word != 0 || to % word != 0) word /= 2;
  if (pattern.size() == word) return set_words(driver, stream, to, pattern, fill.bytes / word);

  // The first element is set word by word, and what is filled then doubles.
  for (std::size_t offset = 0; offset < pattern.size(); offset += word) {
    GPUX_TRY(set_words(driver, stream, to + offset, pattern.subspan(offset, word), 1));
  }
  for (std::size_t filled = pattern.size(); filled < fill.bytes; filled *= 2) {
    GPUX_TRY(driver.copy(to + filled, to, std::min(filled, fill.bytes - filled), stream));
  }
  return {};
}

}  // namespace gpux::detail::cuda
