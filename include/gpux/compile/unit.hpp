// A source that has been read, and whose format is known.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/compile/binary/kind.hpp>
#include <gpux/compile/text.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/source.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::compile {

struct Unit {
  std::string name;
  std::string path;  ///< For a compiler's messages, and to find what lies beside it.
  Format format;
  std::string bytes;  ///< Text is decoded.

  /// Empty for the current one.
  [[nodiscard]] std::string folder() const { return path.substr(0, path.rfind('/') + 1); }
};

inline std::optional<Format> format_of_binary(std::string_view bytes) {
  switch (binary::kind_of(bytes)) {
    case binary::Kind::bitcode: return Format::ir;
    case binary::Kind::cubin: return Format::cubin;
    case binary::Kind::fatbin: return Format::fatbin;
    case binary::Kind::host_object: return Format::object;
    case binary::Kind::archive: return Format::library;
    default: return std::nullopt;
  }
}

inline std::optional<Format> format_of_extension(const std::string& name) {
  std::string extension = std::filesystem::path(name).extension().string();
  for (char& letter : extension) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
  if (extension == ".ptx") return Format::ptx;
  if (extension == ".cu" || extension == ".cuh") return Format::cuda;
  if (extension == ".ll" || extension == ".nvvm") return Format::ir;
  if (extension == ".cubin") return Format::cubin;
  if (extension == ".fatbin") return Format::fatbin;
  if (extension == ".o") return Format::object;
  if (extension == ".a") return Format::library;
  return std::nullopt;
}

constexpr bool may_be_text(Format format) {
  return format == Format::ptx || format == Format::cuda || format == Format::ir;
}

/// By the first line that only one language could have. What has none counts as PTX, whose parser says what is wrong.
inline Format format_of_text(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size());
    const std::string_view line = trimmed(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
    if (line.starts_with("//")) continue;
    if (line.starts_with(".version")) break;
    if (line.starts_with("target triple") || line.starts_with("; ModuleID")) return Format::ir;
    if (line.starts_with("define ") && contains(line, " @")) return Format::ir;
    if (line.starts_with("#include") || contains(line, "__global__") || contains(line, "__device__")) {
      return Format::cuda;
    }
  }
  return Format::ptx;
}

inline Expected<Unit> read_unit(const Source& source) {
  GPUX_TRY(std::string bytes, source.read());
  const std::optional<Format> stated = source.format();
  if (const std::optional<Format> found = format_of_binary(bytes)) {
    if (stated.value_or(*found) == *found) return Unit{source.name(), source.path(), *found, std::move(bytes)};
    return failure(Errc::unsupported, source.name(), " was given as ", in_words(*stated),
                   ", but it is a binary: ", in_words(*found),
                   ". Source::bytes takes a cubin, a fatbin or any other format");
  }
  if (stated && !may_be_text(*stated)) {
    return failure(Errc::compile_failed, source.name(), " is not ", in_words(*stated));
  }
  std::string text = ptx::decode(std::move(bytes));
  const std::optional<Format> named = stated ? stated : format_of_extension(source.name());
  const Format format = named && may_be_text(*named) ? *named : format_of_text(text);
  if (named && !may_be_text(*named) && format == Format::ptx && !contains(text, ".version")) {
    return failure(Errc::compile_failed, source.name(), " is not ", in_words(*named), ": ",
                   text.empty() ? "it is empty" : "it does not start as one");
  }
  return Unit{source.name(), source.path(), format, std::move(text)};
}

}  // namespace gpux::detail::compile
