// The file operations that the compilers and their cache share.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>

#include <unistd.h>

#include <gpux/core/handle.hpp>

namespace gpux::detail {

/// Absolute and free of links; empty if there is no such file.
inline std::string real_path(const std::string& path) {
  struct Free {
    void operator()(char* text) const { std::free(text); }
  };
  const Handle<char*, Free> resolved(realpath(path.c_str(), nullptr));
  return resolved ? resolved.get() : "";
}

inline bool write_fully(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return true;
}

}  // namespace gpux::detail
