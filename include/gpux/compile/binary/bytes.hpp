// Reads parts of a binary file without leaving it, whatever its offsets and sizes claim.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

#include <gpux/core/message.hpp>

namespace gpux::detail::binary {

inline std::optional<std::string_view> slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return std::nullopt;
  return bytes.substr(offset, size);
}

/// Needs no alignment. These formats are little-endian, like every host of CUDA.
template <class T>
  requires std::is_trivially_copyable_v<T>
std::optional<T> read_at(std::string_view bytes, std::uint64_t offset) {
  const std::optional<std::string_view> part = slice(bytes, offset, sizeof(T));
  if (!part) return std::nullopt;
  T value{};
  std::memcpy(&value, part->data(), part->size());
  return value;
}

/// `what` is a noun such as "fatbin".
template <class... Parts>
Error damaged(std::string_view what, const Parts&... how) {
  return failure(Errc::compile_failed, "the ", what, " is damaged or truncated: ", how...);
}

}  // namespace gpux::detail::binary
