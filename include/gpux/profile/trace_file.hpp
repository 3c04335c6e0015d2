// A file in Chrome's JSON trace format, which any number of threads and processes add to.
//
// It is a header, a line for each event, and a trailer with no line end. So new events always go after the last line
// end, which also mends what a killed writer left, and the file is whole after every write.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <unistd.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/read_file.hpp>
#include <gpux/core/update_file.hpp>

namespace gpux::detail::profile {

class TraceFile {
 public:
  /// Makes the file if need be. One that holds anything but a trace is refused, and left as it is.
  static Expected<TraceFile> open(const std::filesystem::path& path) {
    std::error_code error;
    TraceFile file(std::filesystem::absolute(path, error));  // The program may change its folder.
    if (error) return in_context(write_failure(error.value()), cannot_write, path.string());
    GPUX_TRY(file.append([](std::size_t) { return std::string(); }));
    return file;
  }

  /// `make` gives events, each on a line that starts with a comma. It is told their place in the file, a number that
  /// no other writer is given.
  template <class Make>
  [[nodiscard]] Status append(Make make) const {
    const Status appended = [&]() -> Status {
      GPUX_TRY(const File lock, lock_file(path_));
      const File file(std::fopen(path_.c_str(), "r+e"));
      if (!file) return write_failure(errno);
      GPUX_TRY(const std::size_t end, end_of_events(fileno(file.get())));
      return write_events(fileno(file.get()), end, make(std::max(end, header.size())));
    }();
    return appended ? Status() : in_context(appended.error(), cannot_write, path_.string());
  }

 private:
  static constexpr std::string_view header = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
  static constexpr std::string_view trailer = "]}";
  static constexpr std::string_view cannot_write = "cannot write the trace ";

  explicit TraceFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// 0 if the file has no header yet.
  static Expected<std::size_t> end_of_events(int file) {
    std::array<char, 4096> buffer{};
    const auto read_at = [&](std::size_t start, std::size_t size) -> Expected<std::string_view> {
      const ssize_t count = pread(file, buffer.data(), size, static_cast<off_t>(start));
      if (count < 0) return write_failure(errno);
      return std::string_view(buffer.data(), static_cast<std::size_t>(count));
    };
    GPUX_TRY(const std::string_view first, read_at(0, header.size()));
    if (!header.starts_with(first)) {
      return failure(Errc::io_failed, "it holds something other than a trace of gpux; delete it, or name another");
    }
    const off_t size = lseek(file, 0, SEEK_END);
    if (size < 0) return write_failure(errno);
    for (auto end = static_cast<std::size_t>(size); end > 0;) {
      const std::size_t start = end - std::min(end, buffer.size());
      GPUX_TRY(const std::string_view part, read_at(start, end - start));
      const std::size_t found = part.rfind('\n');
      if (found == std::string_view::npos) {
        end = start;
      } else if (part.substr(0, found).ends_with(trailer)) {  // An editor has ended the last line.
        end = start + found;
      } else {
        return start + found + 1;
      }
    }
    return std::size_t{0};
  }

  static Status write_events(int file, std::size_t end, std::string events) {
    if (end <= header.size() && !events.empty()) events.front() = ' ';
    if (end == 0) events.insert(0, header);
    Status written = write_tail(file, end, events.append(trailer));
    // A full disk still has room for what was there.
    if (!written) static_cast<void>(write_tail(file, end, end == 0 ? "" : trailer));
    return written;
  }

  static Status write_tail(int file, std::size_t start, std::string_view text) {
    while (!text.empty()) {
      const ssize_t count = pwrite(file, text.data(), text.size(), static_cast<off_t>(start));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return write_failure(errno);
      start += static_cast<std::size_t>(count);
      text.remove_prefix(static_cast<std::size_t>(count));
    }
    return ftruncate(file, static_cast<off_t>(start)) == 0 ? Status() : write_failure(errno);
  }

  std::filesystem::path path_;
};

}  // namespace gpux::detail::profile
