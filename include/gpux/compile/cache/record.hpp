// Keeps several strings in one blob, each after its length.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpux::detail::cache {

inline std::string bytes_of(std::uint64_t number) { return {reinterpret_cast<const char*>(&number), sizeof number}; }

/// Takes what `bytes_of` made off the front of `bytes`.
inline std::optional<std::uint64_t> take_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  if (bytes.size() < sizeof number) return std::nullopt;
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return number;
}

inline void append_field(std::string& record, std::string_view field) {
  record.append(bytes_of(field.size())).append(field);
}

/// Takes what `append_field` wrote off the front of `record`.
inline std::optional<std::string_view> take_field(std::string_view& record) {
  const std::optional<std::uint64_t> size = take_number(record);
  if (!size || *size > record.size()) return std::nullopt;
  const std::string_view field = record.substr(0, *size);
  record.remove_prefix(field.size());
  return field;
}

template <class Fields = std::initializer_list<std::string_view>>
std::string pack(const Fields& fields) {
  std::string record;
  for (const auto& field : fields) append_field(record, field);
  return record;
}

inline std::optional<std::vector<std::string>> unpack(std::string_view record) {
  std::vector<std::string> fields;
  while (!record.empty()) {
    const std::optional<std::string_view> field = take_field(record);
    if (!field) return std::nullopt;
    fields.emplace_back(*field);
  }
  return fields;
}

}  // namespace gpux::detail::cache
