// Turns a mangled C++ name back into what was written.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>

#include <cxxabi.h>

namespace gpux::detail {

/// Any other name stays as it is.
inline std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> plain(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
  return plain ? plain.get() : name;
}

}  // namespace gpux::detail
