// The commonest accesses of all: the active threads form a rectangle, and each of its rows is whole vectors.
#pragma once

#include <cstddef>
#include <cstdint>

#include <gpux/core/unroll.hpp>
#include <gpux/host/interpreter/fast/vector.hpp>

namespace gpux::detail::host::interpreter::fast {

/// Rows of bytes, a fixed distance apart.
struct Strided {
  std::byte* first;
  std::ptrdiff_t pitch;
};

inline constexpr std::size_t cache_line = 64;

/// A `fixed_width` of 0 leaves the width to `width`. The next block most often touches the bytes that follow each of
/// this one's rows, which `ahead` fetches.
template <std::size_t fixed_width>
GPUX_DETAIL_VECTOR_INLINE void copy_rows(Strided from, Strided to, std::size_t width, unsigned rows, Strided ahead) {
  if (fixed_width != 0) width = fixed_width;
  for (std::ptrdiff_t row = 0; row < rows; ++row) {
    GPUX_DETAIL_UNROLL(4)
    for (std::size_t i = 0; i < width; i += sizeof(Narrow)) {
      if (i % cache_line == 0) __builtin_prefetch(ahead.first + row * ahead.pitch + i);
      store(to.first + row * to.pitch + i, load<Narrow>(from.first + row * from.pitch + i));
    }
  }
}

GPUX_DETAIL_VECTOR inline void copy_rectangle(Strided from, Strided to, std::size_t width, unsigned rows,
                                              Strided ahead) {
  switch (width) {
    case 64: copy_rows<64>(from, to, width, rows, ahead); break;
    case 128: copy_rows<128>(from, to, width, rows, ahead); break;
    default: copy_rows<0>(from, to, width, rows, ahead); break;
  }
}

}  // namespace gpux::detail::host::interpreter::fast
