// A file in Chrome's JSON trace format, which any number of threads and processes add to.
//
// It is a header, a line for each event, and a trailer. Perfetto refuses a file without the trailer, and ignores what
// follows it. So new events are first put behind it, and a writer that is killed at any point leaves a file that opens.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <sys/stat.h>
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

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// `make` gives events, each on a line that starts with a comma. It is told their place in the file, a number that
  /// no other writer is given.
  template <class Make>
  [[nodiscard]] Status append(Make make) const {
    const Status appended = [&]() -> Status {
      GPUX_TRY(const FileLock lock, lock_file(path_));
      const File file(std::fopen(path_.c_str(), "r+e"));
      if (!file) return write_failure(errno);
      GPUX_TRY(const std::size_t end, mend(file.get()));
      return write_events(fileno(file.get()), end, make(end));
    }();
    return appended ? Status() : in_context(appended.error(), cannot_write, path_.string());
  }

 private:
  static constexpr std::string_view header = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n";
  static constexpr std::string_view trailer = "]}\n";
  static constexpr std::string_view cannot_write = "cannot write the trace ";

  explicit TraceFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Sees to it that the file has the header and ends with the trailer, and gives the trailer's place.
  static Expected<std::size_t> mend(std::FILE* file) {
    const int descriptor = fileno(file);
    GPUX_TRY(const std::string first, read_at(descriptor, 0, header.size()));
    if (!header.starts_with(first)) {
      return failure(Errc::io_failed, "it holds something other than a trace of gpux; delete it, or name another");
    }
    std::size_t end = header.size();
    if (first == header) {
      struct stat about{};
      if (fstat(descriptor, &about) != 0) return write_failure(errno);
      end = static_cast<std::size_t>(about.st_size) - trailer.size();
      GPUX_TRY(const std::string last, read_at(descriptor, end - 1, trailer.size() + 1));
      if (last == concat('\n', trailer)) return end;
      GPUX_TRY(end, end_of_whole_events(file));
    } else {
      GPUX_TRY(write_at(descriptor, 0, header));
    }
    GPUX_TRY(write_at(descriptor, end, trailer));
    GPUX_TRY(cut_at(descriptor, end + trailer.size()));
    return end;
  }

  /// The start of the first line that is a trailer, or is cut short.
  static Expected<std::size_t> end_of_whole_events(std::FILE* file) {
    std::size_t line = 0;
    for (std::size_t place = 0;; ++place) {
      const int byte = std::getc(file);
      if (byte == EOF && std::ferror(file) != 0) return write_failure(errno);
      if (byte == EOF || (place == line && byte == trailer.front())) return line;
      if (byte == '\n') line = place + 1;
    }
  }

  /// The file's last byte comes last, so that `mend` can tell whether all three steps were made.
  static Status write_events(int file, std::size_t end, std::string events) {
    if (events.empty()) return {};
    if (end == header.size()) events.front() = ' ';
    const std::string_view text = events.append(trailer);
    const std::size_t behind = end + trailer.size();
    if (Status written = write_at(file, behind, text.substr(trailer.size(), text.size() - trailer.size() - 1));
        !written) {
      GPUX_TRY(cut_at(file, behind));
      return written;
    }
    GPUX_TRY(write_at(file, end, text.substr(0, trailer.size())));
    return write_at(file, end + text.size() - 1, "\n");
  }

  static Expected<std::string> read_at(int file, std::size_t start, std::size_t size) {
    std::string bytes(size, '\0');
    const ssize_t count = pread(file, bytes.data(), size, static_cast<off_t>(start));
    if (count < 0) return write_failure(errno);
    return bytes.substr(0, static_cast<std::size_t>(count));
  }

  static Status write_at(int file, std::size_t start, std::string_view text) {
    while (!text.empty()) {
      const ssize_t count = pwrite(file, text.data(), text.size(), static_cast<off_t>(start));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return write_failure(errno);
      start += static_cast<std::size_t>(count);
      text.remove_prefix(static_cast<std::size_t>(count));
    }
    return {};
  }

  static Status cut_at(int file, std::size_t size) {
    return ftruncate(file, static_cast<off_t>(size)) == 0 ? Status() : write_failure(errno);
  }

  std::filesystem::path path_;
};

}  // namespace gpux::detail::profile
