// Catches standard output, where kernels print on every backend.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include <sys/mman.h>
#include <unistd.h>

namespace conformance {

class PrintedText {
 public:
  PrintedText() {
    flush();
    dup2(file_, STDOUT_FILENO);
  }
  PrintedText(const PrintedText&) = delete;
  PrintedText& operator=(const PrintedText&) = delete;

  ~PrintedText() {
    flush();
    dup2(original_, STDOUT_FILENO);
    close(original_);
    close(file_);
  }

  [[nodiscard]] std::string sorted_lines() const {
    flush();
    std::vector<std::string> lines(1);
    char letter = 0;
    for (off_t at = 0; pread(file_, &letter, 1, at) == 1; ++at) {
      lines.back() += letter;
      if (letter == '\n') lines.emplace_back();
    }
    std::ranges::sort(lines);
    std::string text;
    for (const std::string& line : lines) text += line;
    return text;
  }

 private:
  static void flush() { static_cast<void>(std::fflush(stdout)); }

  int original_ = dup(STDOUT_FILENO);
  int file_ = memfd_create("printed", 0);
};

}  // namespace conformance
