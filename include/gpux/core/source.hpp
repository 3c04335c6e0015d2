// What a program is loaded from.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/read_file.hpp>

namespace gpux {

class Source {
 public:
  /// The size of the largest file.
  static constexpr std::size_t max_bytes = std::size_t{1} << 30U;

  /// A copy of `text`. `name` stands for it in messages.
  [[nodiscard]] static Source ptx(std::string_view text, std::string name = "<ptx>") {
    return {Kind::ptx, std::string(text), std::move(name)};
  }

  /// A PTX file, which is read when it is loaded.
  [[nodiscard]] static Source file(const std::filesystem::path& path) {
    return {Kind::file, path.string(), path.filename().string()};
  }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  /// Its bytes, as they were given or saved.
  [[nodiscard]] Expected<std::string> read() const {
    if (kind_ == Kind::file) return detail::read_file(text_or_path_, max_bytes);
    return text_or_path_;
  }

 private:
  enum class Kind { ptx, file };

  Source(Kind kind, std::string text_or_path, std::string name)
      : kind_(kind), text_or_path_(std::move(text_or_path)), name_(std::move(name)) {}

  Kind kind_;
  std::string text_or_path_;
  std::string name_;
};

}  // namespace gpux
