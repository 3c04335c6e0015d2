// A kernel argument as the command line spells it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <gpux/core/expected.hpp>

#include "element_type.hpp"

namespace gpux::command {

/// `TYPE:NUMBER` or `bytes:HEX`.
struct ValueArgument {
  std::optional<ElementType> type;  ///< Empty for a struct.
  std::vector<std::byte> bytes;
};

/// `in:PATH`, `inout:PATH` or `out:PATH:TYPE:COUNT`.
struct BufferArgument {
  enum class Role : std::uint8_t { in, inout, out };

  Role role = Role::in;
  std::filesystem::path path;
  ElementType type{};     ///< Of an `out` buffer.
  std::size_t count = 0;  ///< Likewise.

  [[nodiscard]] bool is_read() const { return role != Role::out; }
  [[nodiscard]] bool is_written() const { return role != Role::in; }
};

using KernelArgument = std::variant<ValueArgument, BufferArgument>;

Expected<KernelArgument> parse_argument(std::string_view word);

/// Also refuses two arguments that would write one file.
Expected<std::vector<KernelArgument>> parse_arguments(std::span<const std::string> words);

}  // namespace gpux::command
