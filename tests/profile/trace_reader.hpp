// A trace in a folder of its own, read back through Python's JSON parser.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <doctest/doctest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gpux::test {

struct TraceEvent {
  std::string name;
  std::string category;
  std::string device;
  std::string track;
  std::string details;  ///< Such as "bytes=4 from=device".
  std::int64_t device_id = 0;
  bool is_timed = false;
  std::int64_t start = 0;  ///< In nanoseconds.
  std::int64_t end = 0;
};

/// The earliest first.
struct TraceEvents : std::vector<TraceEvent> {
  [[nodiscard]] TraceEvents where(std::string TraceEvent::* field, std::string_view value) const {
    TraceEvents found = *this;
    std::erase_if(found, [&](const TraceEvent& event) { return event.*field != value; });
    return found;
  }

  [[nodiscard]] TraceEvents named(std::string_view name) const { return where(&TraceEvent::name, name); }

  [[nodiscard]] TraceEvent only(std::string_view name) const {
    const TraceEvents found = named(name);
    REQUIRE_MESSAGE(found.size() == 1, name);
    return found.front();
  }

  [[nodiscard]] std::string names() const {
    std::string all;
    for (const TraceEvent& event : *this) all.append(all.empty() ? "" : ", ").append(event.name);
    return all;
  }
};

/// Starts a program, with `settings` ahead of this one's environment.
inline pid_t start_program(std::vector<std::string> words, std::vector<std::string> settings = {}) {
  const auto pointers_to = [](std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
  };
  for (char** entry = environ; *entry != nullptr; ++entry) settings.emplace_back(*entry);
  pid_t child = 0;
  REQUIRE(posix_spawnp(&child, words.front().c_str(), nullptr, nullptr, pointers_to(words).data(),
                       pointers_to(settings).data()) == 0);
  return child;
}

inline int wait_status(pid_t child) {
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

class TemporaryTrace {
 public:
  TemporaryTrace() {
    std::string pattern = std::filesystem::temp_directory_path() / "gpux-trace-XXXXXX";
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    folder_ = pattern;
  }
  TemporaryTrace(const TemporaryTrace&) = delete;
  TemporaryTrace& operator=(const TemporaryTrace&) = delete;
  ~TemporaryTrace() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::filesystem::path path() const { return folder_ / "a \"trace\".json"; }

  [[nodiscard]] TraceEvents read() const {
    const std::filesystem::path listing = folder_ / "listing";
    REQUIRE(wait_status(start_program({"python3", "tests/profile/read_trace.py", path(), listing})) == 0);
    std::ifstream in(listing);
    TraceEvents events;
    for (TraceEvent event; in >> event.name >> event.category >> event.device >> event.track >> event.details >>
                           event.device_id >> event.is_timed >> event.start >> event.end;) {
      for (std::string* text : {&event.name, &event.category, &event.device, &event.track, &event.details})
        *text = from_hexadecimal(*text);
      events.push_back(event);
    }
    REQUIRE(in.eof());
    return events;
  }

 private:
  static std::string from_hexadecimal(const std::string& digits) {
    std::string bytes;
    for (std::size_t i = 1; i < digits.size(); i += 2)
      bytes += static_cast<char>(std::stoi(digits.substr(i, 2), nullptr, 16));
    return bytes;
  }

  std::filesystem::path folder_;
};

}  // namespace gpux::test
