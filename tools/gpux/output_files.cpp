#include "output_files.hpp"

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>

#include <sys/stat.h>
#include <unistd.h>

#include <gpux/core/system_failure.hpp>

namespace gpux::command {
namespace {

namespace fs = std::filesystem;

Error cannot_write(const fs::path& path, int cause = errno) {
  return detail::system_failure(cause, {"write ", path.native()});
}

bool is_pipe_or_device(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

/// The absolute name of the file that opening `path` would reach or create.
fs::path follow_links(const fs::path& path) {
  constexpr int longest_chain = 40;
  std::error_code ignored;
  fs::path target = fs::absolute(path, ignored);
  for (int i = 0; i < longest_chain && fs::is_symlink(target, ignored); ++i) {
    target = target.parent_path() / fs::read_symlink(target, ignored);
  }
  const fs::path folder = fs::canonical(target.parent_path(), ignored);
  return folder.empty() ? target : folder / target.filename();
}

/// False leaves the cause in `errno`.
bool write_file(const fs::path& path, std::string_view contents) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return false;
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  return std::fclose(file) == 0 && written;
}

/// Puts off the signals that end a process, so that they find the files all old or all new.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &previous_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

/// One file's new contents, and then its old ones, in a scratch folder beside it. Undoes itself unless kept.
class Replacement {
 public:
  explicit Replacement(fs::path path) : path_(std::move(path)), target_(follow_links(path_)) {}
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  ~Replacement() {
    std::error_code error;
    if (undo_ == Undo::remove) fs::remove(target_, error);
    if (undo_ == Undo::restore) fs::rename(scratch_ / "old", target_, error);
    if (error) {
      detail::print_error({Errc::io_failed, "cannot restore " + path_.string() + " from " + scratch_.string()});
    } else if (!scratch_.empty()) {
      fs::remove_all(scratch_, error);
    }
  }

  Status prepare(std::string_view contents) {
    GPUX_TRY(check_writable(path_));
    std::string name = target_.parent_path() / ".gpux-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) return cannot_write(path_);
    scratch_ = name;
    const fs::path fresh = scratch_ / "new";
    if (!write_file(fresh, contents)) return cannot_write(path_);

    struct stat old{};
    if (stat(target_.c_str(), &old) != 0) return {};
    // Not every user may give a file away, and not every file system has permissions.
    std::ignore = chown(fresh.c_str(), old.st_uid, old.st_gid);
    std::ignore = chmod(fresh.c_str(), old.st_mode & ACCESSPERMS);
    return {};
  }

  Status install() {
    // A second name keeps the old file without a moment when the target is missing; not every file system has them.
    const fs::path old = scratch_ / "old";
    if (::link(target_.c_str(), old.c_str()) == 0 || std::rename(target_.c_str(), old.c_str()) == 0) {
      undo_ = Undo::restore;
    } else if (errno != ENOENT) {
      return cannot_write(path_);
    }
    if (std::rename((scratch_ / "new").c_str(), target_.c_str()) != 0) return cannot_write(path_);
    if (undo_ == Undo::nothing) undo_ = Undo::remove;
    return {};
  }

  void keep() { undo_ = Undo::nothing; }

 private:
  enum class Undo : std::uint8_t { nothing, remove, restore };

  fs::path path_;
  fs::path target_;
  fs::path scratch_;
  Undo undo_ = Undo::nothing;
};

}  // namespace

Status check_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored) || !path.has_filename()) return cannot_write(path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) return cannot_write(path);
  if (is_pipe_or_device(path)) return {};
  if (access(follow_links(path).parent_path().c_str(), W_OK | X_OK) != 0) return cannot_write(path);
  return {};
}

bool collide(const fs::path& a, const fs::path& b) {
  if (is_pipe_or_device(a)) return false;
  std::error_code ignored;
  return follow_links(a) == follow_links(b) || fs::equivalent(a, b, ignored);
}

Status write_all(std::span<const OutputFile> files) {
  for (const OutputFile& file : files) {
    if (is_pipe_or_device(file.path) && !write_file(file.path, file.contents)) return cannot_write(file.path);
  }

  const HeldSignals held;
  std::list<Replacement> replacements;
  for (const OutputFile& file : files) {
    if (!is_pipe_or_device(file.path)) GPUX_TRY(replacements.emplace_back(file.path).prepare(file.contents));
  }
  for (Replacement& replacement : replacements) GPUX_TRY(replacement.install());
  for (Replacement& replacement : replacements) replacement.keep();
  return {};
}

}  // namespace gpux::command
