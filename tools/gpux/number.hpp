// Reads the numbers of the command line, exactly and within their type's range.
#pragma once

#include <cstdint>
#include <string_view>

#include <gpux/core/expected.hpp>

#include "element_type.hpp"

namespace gpux::command {

/// A decimal or `0x` number from `least` to `most`.
Expected<std::uint64_t> parse_count(std::string_view text, std::uint64_t least, std::uint64_t most);

/// Bytes: a count that may end in K, M, G or T, or in KiB and so on, which are powers of 1024.
Expected<std::uint64_t> parse_size(std::string_view text);

/// The bits of `text` as a value of `type`, in the low bytes. A float is rounded once, to nearest even.
Expected<std::uint64_t> parse_bits(const ElementType& type, std::string_view text);

}  // namespace gpux::command
