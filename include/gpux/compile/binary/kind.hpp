// Tells what a file is from its first bytes.
#pragma once

#include <cstdint>
#include <string_view>

#include <gpux/compile/binary/bytes.hpp>

namespace gpux::detail::binary {

enum class Kind {
  text,  ///< None of the others.
  bitcode,
  cubin,
  fatbin,
  host_object,  ///< Any ELF file that is not a cubin.
  archive,
};

inline Kind kind_of(std::string_view bytes) {
  constexpr std::uint64_t machine_offset = 18;
  constexpr std::uint16_t cuda_machine = 190;
  if (bytes.starts_with("\177ELF")) {
    return read_at<std::uint16_t>(bytes, machine_offset) == cuda_machine ? Kind::cubin : Kind::host_object;
  }
  if (bytes.starts_with("\x50\xED\x55\xBA")) return Kind::fatbin;
  if (bytes.starts_with("BC\xC0\xDE") || bytes.starts_with("\xDE\xC0\x17\x0B")) return Kind::bitcode;
  return bytes.starts_with("!<arch>\n") || bytes.starts_with("!<thin>\n") ? Kind::archive : Kind::text;
}

}  // namespace gpux::detail::binary
