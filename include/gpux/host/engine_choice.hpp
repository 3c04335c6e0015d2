// How the host backend runs kernels.
#pragma once

#include <cstdint>

namespace gpux {

enum class HostEngine : std::uint8_t {
  automatic,    ///< Interprets a kernel until its work repays compiling it.
  interpreter,  ///< Needs no library.
  jit,          ///< Compiles every kernel at its first launch. Needs libLLVM.
};

}  // namespace gpux
