// Changes a file that other processes may be changing too.
#pragma once

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/read_file.hpp>

namespace gpux::detail {

inline Error write_failure(int number) { return {Errc::io_failed, std::generic_category().message(number), number}; }

struct FileLock {
  Forks::Delay delay;  ///< A child would hold the lock too, for as long as it lived.
  File file;
};

/// Makes the file if need be, and holds its lock while the result lives.
inline Expected<FileLock> lock_file(const std::filesystem::path& path) {
  Forks::Delay delay = Forks::delay();
  std::error_code is_absent;
  if (std::filesystem::is_other(path, is_absent)) return failure(Errc::io_failed, "it is not a regular file");
  while (true) {
    File file(std::fopen(path.c_str(), "ae"));
    if (!file) return write_failure(errno);
    if (flock(fileno(file.get()), LOCK_EX) != 0) {
      if (errno == EINTR) continue;
      return write_failure(errno);
    }
    // Whoever held the lock may have put another file in this one's place.
    struct stat locked{};
    struct stat named{};
    if (fstat(fileno(file.get()), &locked) != 0) return write_failure(errno);
    if (stat(path.c_str(), &named) == 0 && named.st_ino == locked.st_ino)
      return FileLock{std::move(delay), std::move(file)};
  }
}

/// Leaves the old contents or the new ones, whenever the process ends.
inline Status replace_file(const std::filesystem::path& path, std::string_view contents) {
  std::string temporary = path.string() + ".XXXXXX";
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return write_failure(errno);
  const File file(fdopen(descriptor, "w"));
  struct stat old{};
  if (file && stat(path.c_str(), &old) == 0 && fchmod(descriptor, old.st_mode) == 0 &&
      std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() && std::fflush(file.get()) == 0 &&
      std::rename(temporary.c_str(), path.c_str()) == 0) {
    return {};
  }
  const int number = errno;
  if (!file) close(descriptor);
  unlink(temporary.c_str());
  return write_failure(number);
}

/// `change` is given the old contents, empty for a new file, and gives the new ones or an error.
template <class Change>
Status update_file(const std::filesystem::path& path, Change change) {
  GPUX_TRY(const FileLock lock, lock_file(path));
  std::error_code error;
  const std::filesystem::path target = std::filesystem::canonical(path, error);  // A link stays a link.
  if (error) return write_failure(error.value());
  GPUX_TRY(const std::string old, read_file(target));
  GPUX_TRY(const std::string contents, change(old));
  return contents == old ? Status() : replace_file(target, contents);
}

}  // namespace gpux::detail
