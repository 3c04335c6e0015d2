// What a program is loaded from.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/read_file.hpp>

namespace gpux {

enum class Format {
  ptx,
  cuda,  ///< CUDA C++.
  ir,    ///< NVVM or LLVM IR, as text or bitcode.
  cubin,
  fatbin,
  object,   ///< A host object file with device code in it.
  library,  ///< A static library of such objects.
};

namespace detail {

/// Such as "CUDA C++" or "a cubin".
constexpr std::string_view in_words(Format format) {
  switch (format) {
    case Format::ptx: return "PTX";
    case Format::cuda: return "CUDA C++";
    case Format::ir: return "LLVM IR";
    case Format::cubin: return "a cubin";
    case Format::fatbin: return "a fatbin";
    case Format::object: return "an object file";
    case Format::library: return "a static library";
  }
  return "unknown";
}

}  // namespace detail

/// It holds a copy of what it is made from. A `name` stands for that in messages.
class Source {
 public:
  /// The size of the largest file.
  static constexpr std::size_t max_bytes = std::size_t{1} << 30U;

  [[nodiscard]] static Source ptx(std::string_view text, std::string name = "<ptx>") {
    return {Format::ptx, std::string(text), std::move(name)};
  }

  /// It includes what a file at the path `name` would.
  [[nodiscard]] static Source cuda(std::string_view text, std::string name = "source.cu") {
    return {Format::cuda, std::string(text), std::move(name)};
  }

  [[nodiscard]] static Source ir(std::string_view text_or_bitcode, std::string name = "source.ll") {
    return {Format::ir, std::string(text_or_bitcode), std::move(name)};
  }

  /// Of any format, which is told as for a file.
  [[nodiscard]] static Source bytes(std::string_view contents, std::string name = "<bytes>") {
    return {std::nullopt, std::string(contents), std::move(name)};
  }

  [[nodiscard]] static Source bytes(std::span<const std::byte> contents, std::string name = "<bytes>") {
    return bytes(std::string_view(reinterpret_cast<const char*>(contents.data()), contents.size()), std::move(name));
  }

  /// It is read when it is loaded. Unless `format` is given, its first bytes tell that, or else its extension, or else
  /// its text.
  [[nodiscard]] static Source file(const std::filesystem::path& path, std::optional<Format> format = std::nullopt) {
    Source source(format, "", path.filename().string());
    source.file_ = path.string();
    return source;
  }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  /// A file's path, as it was given; for anything else, the name.
  [[nodiscard]] const std::string& path() const noexcept { return file_ ? *file_ : name_; }

  /// Only if it was stated.
  [[nodiscard]] std::optional<Format> format() const noexcept { return format_; }

  /// Its bytes, as they were given or saved.
  [[nodiscard]] Expected<std::string> read() const {
    if (file_) return detail::read_file(*file_, max_bytes);
    return contents_;
  }

 private:
  Source(std::optional<Format> format, std::string contents, std::string name)
      : format_(format), contents_(std::move(contents)), name_(std::move(name)) {}

  std::optional<Format> format_;
  std::string contents_;
  std::string name_;
  std::optional<std::string> file_;
};

}  // namespace gpux
