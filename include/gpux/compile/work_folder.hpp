// A private folder for a compiler's files, whose path means nothing to a shell.
#pragma once

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include <gpux/compile/places.hpp>
#include <gpux/compile/posix.hpp>
#include <gpux/compile/process.hpp>
#include <gpux/core/environment.hpp>
#include <gpux/core/read_file.hpp>
#include <gpux/core/system_failure.hpp>

namespace gpux::detail::compile {

/// Whether a shell would leave this character alone in any place.
constexpr bool is_plain(char character) {
  return (is_word_part(character) && character != '$' && static_cast<unsigned char>(character) < 0x80) ||
         contains("/.-+", std::string_view(&character, 1));
}

class WorkFolder {
 public:
  WorkFolder() = default;
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  ~WorkFolder() {
    std::error_code is_left;
    if (!path_.empty()) std::filesystem::remove_all(path_, is_left);
  }

  Status create() {
    int number = 0;
    for (const std::string_view parent :
         {environment("TMPDIR"), std::string_view("/tmp"), std::string_view("/var/tmp")}) {
      if (!parent.starts_with('/') || !std::ranges::all_of(parent, is_plain)) continue;
      std::string path = concat(parent, "/gpux-XXXXXX");
      if (mkdtemp(path.data()) != nullptr) {
        path_ = path;
        return {};
      }
      number = errno;
    }
    return system_failure(number, {"make a folder for nvcc under TMPDIR, /tmp or /var/tmp"});
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const { return concat(path_, '/', name); }

  /// Makes the folders that `name` has in it.
  [[nodiscard]] Status write(std::string_view name, std::string_view contents) const {
    const std::string path = *this / name;
    std::error_code shows_in_writing;
    std::filesystem::create_directories(parent_of(path), shows_in_writing);
    const File file(std::fopen(path.c_str(), "wbe"));
    if (file && write_fully(fileno(file.get()), contents)) return {};
    const int number = errno;
    return system_failure(number, {"write ", path});
  }

 private:
  std::string path_;
};

}  // namespace gpux::detail::compile
