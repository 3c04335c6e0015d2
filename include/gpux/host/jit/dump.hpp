// `GPUX_JIT_DUMP=FOLDER`: keeps the stages of each compilation, and names the compiled functions to `perf`.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include <gpux/core/environment.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/process_wide.hpp>
#include <gpux/core/system_failure.hpp>
#include <gpux/host/jit/object_image.hpp>

namespace gpux::detail::host::jit {

/// The files of one compilation, which are called PROCESS-SERIAL and an ending.
class Dump {
 public:
  Dump() {
    static constinit ProcessWide<std::atomic<unsigned>> serial("JIT dumps");
    if (!is_wanted()) return;
    std::error_code shows_when_writing;
    std::filesystem::create_directories(folder(), shows_when_writing);
    name_ = concat(getpid(), '-', serial.get()++);
    stem_ = concat(folder(), '/', name_);
  }

  static bool is_wanted() { return !folder().empty(); }

  [[nodiscard]] Status write(std::string_view ending, std::string_view contents) const {
    return is_wanted() ? put(concat(stem_, ending), O_TRUNC, contents) : Status();
  }

  /// `perf` looks for this file, and in no other folder.
  [[nodiscard]] Status announce(const ObjectImage& image) const {
    if (!is_wanted()) return {};
    std::string lines;
    for (const ObjectImage::Function& function : image.functions) {
      std::string range(40, '\0');
      const int length = std::snprintf(range.data(), range.size(), "%p %zx ", function.address, function.bytes);
      lines += concat(range.substr(0, static_cast<std::size_t>(length)), function.name, " [", name_, "]\n");
    }
    return put(concat("/tmp/perf-", getpid(), ".map"), O_APPEND, lines);
  }

 private:
  static std::string_view folder() { return environment("GPUX_JIT_DUMP"); }

  static Status put(const std::string& path, int mode, std::string_view contents) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | mode, 0644);
    const bool is_written =
        file >= 0 && ::write(file, contents.data(), contents.size()) == static_cast<ssize_t>(contents.size());
    const int number = errno;
    if (file >= 0) close(file);
    if (is_written) return {};
    return in_context(system_failure(number, {"write ", path}), "GPUX_JIT_DUMP");
  }

  std::string name_;
  std::string stem_;
};

}  // namespace gpux::detail::host::jit
