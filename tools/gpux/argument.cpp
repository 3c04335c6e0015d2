#include "argument.hpp"

#include <charconv>
#include <utility>

#include "number.hpp"
#include "output_files.hpp"
#include "refuse.hpp"

namespace gpux::command {
namespace {

using Role = BufferArgument::Role;

Expected<KernelArgument> parse_scalar(std::string_view type_name, std::string_view number) {
  const Expected<ElementType> type = find_element_type(type_name);
  if (!type) return refuse(type.error().message(), ", and other arguments start with bytes, in, inout or out");
  GPUX_TRY(const std::uint64_t bits, parse_bits(*type, number));
  ValueArgument scalar{*type, {}};
  for (std::size_t i = 0; i < type->size(); ++i) scalar.bytes.push_back(static_cast<std::byte>(bits >> (8 * i)));
  return scalar;
}

Expected<KernelArgument> parse_struct(std::string_view digits) {
  if (digits.empty() || digits.size() % 2 != 0) return refuse("write two hexadecimal digits for each byte");
  ValueArgument value;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    const std::string_view pair = digits.substr(at, 2);
    std::uint8_t byte = 0;
    if (std::from_chars(pair.begin(), pair.end(), byte, 16).ptr != pair.end()) {
      return refuse("'", pair, "' is not two hexadecimal digits");
    }
    value.bytes.push_back(std::byte{byte});
  }
  return value;
}

Expected<KernelArgument> with_path(BufferArgument buffer) {
  if (buffer.path.empty()) return refuse("the path is empty");
  return buffer;
}

/// Read from the right, since the path may hold colons.
Expected<KernelArgument> parse_output(std::string_view text) {
  const std::size_t last = text.rfind(':');
  const std::size_t middle = text.substr(0, last).rfind(':');
  if (middle == std::string_view::npos)
    return refuse("write an output as out:PATH:TYPE:COUNT, like out:y.npy:f32:1024");
  GPUX_TRY(const ElementType type, find_element_type(text.substr(middle + 1, last - middle - 1)));
  GPUX_TRY(const std::size_t count, parse_count(text.substr(last + 1), 0, SIZE_MAX / type.size()));
  return with_path({Role::out, text.substr(0, middle), type, count});
}

const std::filesystem::path* written_path(const KernelArgument& argument) {
  const auto* buffer = std::get_if<BufferArgument>(&argument);
  return buffer && buffer->is_written() ? &buffer->path : nullptr;
}

}  // namespace

Expected<KernelArgument> parse_argument(std::string_view word) {
  const std::size_t colon = word.find(':');
  if (colon == std::string_view::npos) {
    return refuse("say what it is: TYPE:NUMBER (like i32:5), bytes:HEX, in:PATH, inout:PATH or out:PATH:TYPE:COUNT");
  }
  const std::string_view kind = word.substr(0, colon);
  const std::string_view rest = word.substr(colon + 1);
  if (kind == "in") return with_path({Role::in, rest});
  if (kind == "inout") return with_path({Role::inout, rest});
  if (kind == "out") return parse_output(rest);
  if (kind == "bytes") return parse_struct(rest);
  return parse_scalar(kind, rest);
}

Expected<std::vector<KernelArgument>> parse_arguments(std::span<const std::string> words) {
  std::vector<KernelArgument> arguments;
  for (const std::string& word : words) {
    const std::string which = detail::concat("argument ", arguments.size() + 1, " (", word, "): ");
    Expected<KernelArgument> argument = parse_argument(word);
    if (!argument) return refuse(which, argument.error().message());

    const std::filesystem::path* path = written_path(*argument);
    for (std::size_t i = 0; path && i < arguments.size(); ++i) {
      const std::filesystem::path* earlier = written_path(arguments[i]);
      if (earlier && collide(*earlier, *path)) {
        return refuse(which, "argument ", i + 1, " writes the same file; give each output its own");
      }
    }
    arguments.push_back(std::move(*argument));
  }
  return arguments;
}

}  // namespace gpux::command
