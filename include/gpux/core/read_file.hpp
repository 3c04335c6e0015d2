// Reads a whole file or pipe.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <string>
#include <system_error>

#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/system_failure.hpp>

namespace gpux::detail {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using File = Handle<std::FILE*, CloseFile>;

/// Refuses more than `limit` bytes.
inline Expected<std::string> read_file(const std::filesystem::path& path,
                                       std::size_t limit = std::numeric_limits<std::size_t>::max()) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) return file_failure(errno, {"read ", path.native()});

  std::error_code has_no_size;
  const std::size_t size = std::filesystem::file_size(path, has_no_size);
  constexpr std::size_t chunk = std::size_t{64} << 10U;
  std::string bytes;
  for (std::size_t filled = 0; (has_no_size || size <= limit) && filled <= limit;) {
    const std::size_t room = std::max(filled + chunk, has_no_size ? 0 : size + 1);
    GPUX_TRY(guard(Errc::out_of_memory, path.native(), [&] { bytes.resize(room); }));
    filled += std::fread(&bytes[filled], 1, room - filled, file.get());
    if (std::ferror(file.get()) != 0) return file_failure(errno, {"read ", path.native()});
    if (filled < room && filled <= limit) {
      bytes.resize(filled);
      return bytes;
    }
  }
  return failure(Errc::invalid_argument, "cannot read ", path.string(), ": it is over the limit of ", limit, " bytes");
}

}  // namespace gpux::detail
