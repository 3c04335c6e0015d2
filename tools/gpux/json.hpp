// Writes JSON values.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace gpux::command {

/// Valid JSON for any bytes: one that is not part of UTF-8 text becomes U+FFFD.
std::string json_string(std::string_view text);

/// The items are JSON already.
std::string json_array(std::span<const std::string> items);

/// The values are JSON already.
std::string json_object(std::initializer_list<std::pair<std::string_view, std::string>> members);

}  // namespace gpux::command
