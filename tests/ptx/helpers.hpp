// Parses the small pieces of PTX that tests are made of.
#pragma once

#include <fstream>
#include <sstream>
#include <string>

#include <gpux/ptx/parse.hpp>

namespace gpux::test {

inline std::string read_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// `items` begin on line 2.
inline std::string in_module(const std::string& items) {
  return ".version 8.4 .target sm_90a .address_size 64\n" + items;
}

/// `statements` begin on line 3, in the module's last function, with registers named after their widths or types.
inline std::string in_kernel(const std::string& statements, const std::string& before = "") {
  return in_module(before +
                   ".entry k(.param .u64 argument) { .reg .pred p, q; .reg .b8 c<256>; .reg .b16 h<256>; "
                   ".reg .b32 r<256>; .reg .b64 d<256>; .reg .b128 wide; .reg .u32 u; .reg .s32 s; .reg .f32 f;\n" +
                   statements + "\n}");
}

inline detail::ptx::Module parsed(const std::string& text) { return detail::ptx::parse(text, "t.ptx").value(); }

/// Empty if there is none.
inline std::string error_of(const std::string& text) {
  const auto module = detail::ptx::parse(text, "t.ptx");
  return module ? "" : module.error().message();
}

inline std::string repeated(const std::string& piece, unsigned times) {
  std::string whole;
  for (unsigned i = 0; i < times; ++i) whole += piece;
  return whole;
}

}  // namespace gpux::test
