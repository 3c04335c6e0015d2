// The file operations of the cache, on descriptors: what was checked is then what is read.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <gpux/compile/posix.hpp>
#include <gpux/core/handle.hpp>

namespace gpux::detail::cache {

using FileStatus = struct stat;

inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

/// Wraps after the year 2262, which a file's times can name.
inline std::int64_t nanoseconds(const timespec& time) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * nanoseconds_per_second +
                                   static_cast<std::uint64_t>(time.tv_nsec));
}

/// An open file or folder; false if it could not be opened, and `errno` then says why.
class OpenFile {
 public:
  /// Never waits, as opening a pipe would. A new file is private.
  OpenFile(int folder, const std::string& name, int flags)
      : descriptor_(openat(folder, name.c_str(), flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, S_IRUSR | S_IWUSR)) {
    if (descriptor_ >= 0 && fstat(descriptor_, &status_) != 0) close(std::exchange(descriptor_, -1));
  }
  OpenFile(OpenFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), status_(other.status_) {}
  OpenFile& operator=(OpenFile&&) = delete;
  ~OpenFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// As it was when it was opened.
  [[nodiscard]] const FileStatus& status() const { return status_; }

  /// Whether only this user can have written it.
  [[nodiscard]] bool is_private() const {
    return descriptor_ >= 0 && status_.st_uid == geteuid() && (status_.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  }

  /// All of a regular file of at most `limit` bytes.
  [[nodiscard]] std::optional<std::string> read(std::uint64_t limit) const {
    if (!S_ISREG(status_.st_mode) || std::cmp_greater(status_.st_size, limit)) return std::nullopt;
    std::string bytes(static_cast<std::size_t>(status_.st_size), '\0');
    for (std::size_t filled = 0; filled < bytes.size();) {
      const ssize_t count = ::read(descriptor_, &bytes[filled], bytes.size() - filled);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return std::nullopt;
      filled += static_cast<std::size_t>(count);
    }
    return bytes;
  }

  /// Into an empty file.
  [[nodiscard]] bool write(std::string_view bytes) const {
    // Passing this limit would end the process with a signal.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size() > limit.rlim_cur) return false;
    return write_fully(descriptor_, bytes);
  }

  /// What a folder holds.
  [[nodiscard]] std::vector<std::string> names() const {
    struct Close {
      void operator()(DIR* listing) const { closedir(listing); }
    };
    std::vector<std::string> found;
    OpenFile again(descriptor_, ".", O_RDONLY | O_DIRECTORY);
    const Handle<DIR*, Close> listing(fdopendir(again.descriptor_));
    if (!listing) return found;
    again.descriptor_ = -1;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing
    while (const dirent* entry = readdir(listing.get())) found.emplace_back(entry->d_name);
    return found;
  }

 private:
  int descriptor_;
  FileStatus status_{};
};

}  // namespace gpux::detail::cache
