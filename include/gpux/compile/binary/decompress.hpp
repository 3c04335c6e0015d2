// Decompresses zstd and LZ4 with the system's libraries, which are opened when first needed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <gpux/compile/binary/bytes.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/shared_library.hpp>

namespace gpux::detail::binary {

enum class Compression { none, lz4, zstd, unknown };

/// Of one image of a fatbin.
inline constexpr std::uint64_t most_image_bytes = std::uint64_t{1} << 30U;

template <class Function>
Expected<Function*> decompressor(const char* format, const char* library_name, const char* function) {
  const Expected<SharedLibrary> library = SharedLibrary::open(library_name);
  if (library) return library->function<Function*>(function);
  return failure(Errc::not_found, "the fatbin is compressed with ", format, ", but ", library_name, " did not load (",
                 library.error().message(), "); install it, or build the fatbin with nvcc --no-compress");
}

/// Fills exactly `out`, or gives false.
inline Expected<bool> decompress_into(std::string& out, std::string_view in, Compression compression) {
  if (compression == Compression::lz4) {
    GPUX_TRY(const auto run,
             decompressor<int(const char*, char*, int, int)>("LZ4", "liblz4.so.1", "LZ4_decompress_safe"));
    const auto size = static_cast<int>(out.size());
    return run(in.data(), out.data(), static_cast<int>(in.size()), size) == size;
  }
  using Zstd = std::size_t(void*, std::size_t, const void*, std::size_t);
  GPUX_TRY(const auto run, decompressor<Zstd>("zstd", "libzstd.so.1", "ZSTD_decompress"));
  return run(out.data(), out.size(), in.data(), in.size()) == out.size();
}

inline Expected<std::string> decompress(std::string_view in, Compression compression, std::uint64_t size) {
  if (compression == Compression::none) return std::string(in);
  if (compression == Compression::unknown) {
    return failure(Errc::unsupported,
                   "the fatbin is compressed with neither zstd nor LZ4; build it with nvcc --no-compress");
  }
  // What the formats can reach, so that a damaged size is refused before it is allocated.
  const std::uint64_t best_ratio = compression == Compression::lz4 ? 256 : 32768;
  if (size / best_ratio > in.size()) return damaged("fatbin", in.size(), " compressed bytes cannot come to ", size);
  if (size > most_image_bytes || in.size() > most_image_bytes) {
    return failure(Errc::unsupported, "an image of the fatbin is over the limit of ", most_image_bytes, " bytes");
  }
  std::string out;
  GPUX_TRY(guard(Errc::out_of_memory, "decompressing the fatbin", [&] { out.resize(size); }));
  GPUX_TRY(const bool is_whole, decompress_into(out, in, compression));
  if (!is_whole) return damaged("fatbin", "an image does not decompress to its ", size, " bytes");
  return out;
}

}  // namespace gpux::detail::binary
