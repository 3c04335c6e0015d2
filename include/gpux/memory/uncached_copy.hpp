// Copies to memory that this processor will not read soon. memcpy does so only for far more than a staged piece.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <gpux/core/commands.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/core/unroll.hpp>

namespace gpux::detail {

#ifdef __SSE2__

/// Whole cache lines go past the cache, which spares reading them first. `bytes` is at least one line.
inline void copy_uncached(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t line = 64;
  constexpr std::size_t page = 4096;
  std::size_t done = (0 - reinterpret_cast<std::uintptr_t>(to)) % line;
  std::memcpy(to, from, done);
  for (; done + line <= bytes; done += line) {
    // The processor's own prefetching stops at the end of each page.
    if (done + page < bytes) __builtin_prefetch(from + done + page, 0, 2);
    const auto* source = reinterpret_cast<const __m128i*>(from + done);
    auto* target = reinterpret_cast<__m128i*>(to + done);
    GPUX_DETAIL_UNROLL(4)
    for (std::size_t i = 0; i < line / sizeof(__m128i); ++i) _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
  }
  std::memcpy(to + done, from + done, bytes - done);
}

inline void copy_rows_uncached(const command::Copy& copy) {
  constexpr std::size_t shortest_row = 1024;
  if (copy.bytes < shortest_row) {
    copy_rows(copy);
    return;
  }
  for_each_row(copy,
               [&](std::size_t from, std::size_t to) { copy_uncached(copy.to + to, copy.from + from, copy.bytes); });
  _mm_sfence();
}

#else

inline void copy_rows_uncached(const command::Copy& copy) { copy_rows(copy); }

#endif

}  // namespace gpux::detail
