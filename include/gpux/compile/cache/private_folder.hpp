// A folder that only this user can have written, and the checksummed files in it.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <sys/file.h>

#include <gpux/compile/cache/files.hpp>
#include <gpux/compile/cache/key.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/system_failure.hpp>

namespace gpux::detail::cache {

class PrivateFolder {
 public:
  /// Who owns the folders above it does not matter: this one is checked once open, and never named by its path again.
  static Expected<PrivateFolder> open(const std::string& path) {
    OpenFile folder(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (!folder) return file_failure(errno, {"open ", path});
    if (!folder.is_private()) {
      return failure(Errc::io_failed, "another user could write to ", path, ", so it is not used; remove it");
    }
    return PrivateFolder(std::move(folder));
  }

  /// Also makes the folders above it.
  static Expected<PrivateFolder> create(const std::string& path) {
    for (std::size_t end = 0; end != std::string::npos;) {
      end = path.find('/', end + 1);
      mkdir(path.substr(0, end).c_str(), S_IRWXU);
    }
    return open(path);
  }

  /// What `write` stored under this very name, unharmed and beyond the reach of other users. Marks the file as used.
  [[nodiscard]] std::optional<std::string> read(const std::string& name, std::uint64_t limit) const {
    const OpenFile file(folder_.descriptor(), name, O_RDONLY | O_NOFOLLOW);
    std::optional<std::string> bytes = file.is_private() ? file.read(limit) : std::nullopt;
    if (!bytes || bytes->size() < header_bytes) return std::nullopt;
    if (!bytes->starts_with(header(name, std::string_view(*bytes).substr(header_bytes)))) return std::nullopt;
    futimens(file.descriptor(), nullptr);
    bytes->erase(0, header_bytes);
    return bytes;
  }

  /// Leaves the old file or the new one, whenever the process ends; a power cut can leave one that `read` refuses.
  /// Writers take turns, so one unfinished file serves them all, and each removes what a killed one left.
  [[nodiscard]] bool write(const std::string& name, std::string_view contents) const {
    const int folder = folder_.descriptor();
    unlinkat(folder, unfinished, 0);
    const OpenFile file(folder, unfinished, O_WRONLY | O_CREAT | O_EXCL);
    if (!file) return false;
    if (file.write(header(name, contents).append(contents)) &&
        renameat(folder, unfinished, folder, name.c_str()) == 0) {
      return true;
    }
    unlinkat(folder, unfinished, 0);
    return false;
  }

  [[nodiscard]] Status remove(const std::string& name) const {
    if (unlinkat(folder_.descriptor(), name.c_str(), 0) == 0 || errno == ENOENT) return {};
    return file_failure(errno, {"remove ", name});
  }

  [[nodiscard]] std::vector<std::string> names() const { return folder_.names(); }

  [[nodiscard]] std::optional<FileStatus> status(const std::string& name) const {
    FileStatus found{};
    if (fstatat(folder_.descriptor(), name.c_str(), &found, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
    return found;
  }

  /// A writer's turn. The system ends it if the process is killed.
  class Turn {
   public:
    /// Gives up after about a second, as the holder may be stopped in a debugger. Where the file system has no locks
    /// everyone has the turn, and the checksums catch what comes of that.
    explicit Turn(const PrivateFolder& folder) : descriptor_(folder.folder_.descriptor()) {
      constexpr timespec millisecond{.tv_sec = 0, .tv_nsec = 1'000'000};
      for (int attempt = 0; attempt < 1000; ++attempt) {
        is_held_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
        if (is_held_) return;
        nanosleep(&millisecond, nullptr);
      }
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { flock(descriptor_, LOCK_UN); }  // Closing would not do: a forked child may share the descriptor.

    explicit operator bool() const { return is_held_; }

   private:
    int descriptor_;
    bool is_held_ = false;
  };

  static constexpr const char* unfinished = "unfinished";
  static constexpr std::string_view format = "gpux cache v1\n";
  static constexpr std::size_t header_bytes = format.size() + sizeof(Digest);

 private:
  explicit PrivateFolder(OpenFile folder) : folder_(std::move(folder)) {}

  static std::string header(std::string_view name, std::string_view contents) {
    return std::string(format).append(Key(format).add(name).add(contents).digest().view());
  }

  OpenFile folder_;
};

}  // namespace gpux::detail::cache
