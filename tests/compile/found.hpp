// Skips a test whose compiler is not installed. It asks the system, so that a fault in gpux cannot turn failures into
// skips.
#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include <dlfcn.h>
#include <doctest/doctest.h>
#include <unistd.h>

#include "support/llvm.hpp"

namespace gpux::test {

inline std::string toolkit_folder() {
  const char* home = std::getenv("CUDA_HOME");  // NOLINT(concurrency-mt-unsafe): nothing sets it meanwhile
  return home != nullptr ? home : "/usr/local/cuda";
}

inline std::string nvcc_path() { return toolkit_folder() + "/bin/nvcc"; }

inline doctest::skip needs_toolkit() { return {access(nvcc_path().c_str(), X_OK) != 0}; }

/// One that reads opaque pointers.
inline doctest::skip needs_llvm() {
  return {!holds_in_child([] {
    constexpr std::array names{"libLLVM.so.19.1", "libLLVM.so.18.1", "libLLVM-17.so.1", "libLLVM-16.so.1"};
    return std::ranges::any_of(names, [](const char* name) { return dlopen(name, RTLD_LAZY) != nullptr; });
  })};
}

}  // namespace gpux::test
