// Writes JSON values.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/json_string.hpp>

namespace gpux::command {

using detail::json_string;

/// The items are JSON already.
std::string json_array(std::span<const std::string> items);

/// The values are JSON already.
std::string json_object(std::initializer_list<std::pair<std::string_view, std::string>> members);

}  // namespace gpux::command
