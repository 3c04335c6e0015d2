// Rounds a size or an address up to a multiple.
#pragma once

#include <cstddef>

namespace gpux::detail {

constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace gpux::detail
