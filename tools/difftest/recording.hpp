// What one side made of many kernels, kept in a folder so that it can be compared where that side is missing.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <gpux/core/expected.hpp>

#include "test_kernel.hpp"

namespace difftest {

std::uint64_t digest_of(const Words& words, std::string_view text = "");

/// Of the text, the launch and the input. Results are filed under it, so a changed kernel finds no stale one.
std::uint64_t digest_of(const TestKernel& kernel);

struct Output {
  std::uint64_t digest = 0;
  std::optional<Words> words{};
};

/// `digests.txt` has a line for each kernel: its name, its digest and its output's. An output that was kept whole is in
/// a file named by the kernel's digest.
class Recording {
 public:
  static gpux::Expected<Recording> read(const std::filesystem::path& folder);
  [[nodiscard]] gpux::Status write(const std::filesystem::path& folder) const;

  void add(const TestKernel& kernel, Output output);
  [[nodiscard]] gpux::Expected<Output> find(const TestKernel& kernel) const;

 private:
  struct Entry {
    std::string name;
    Output output;
  };

  std::map<std::uint64_t, Entry> entries_;
};

}  // namespace difftest
