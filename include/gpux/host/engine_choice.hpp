// How the host backend runs kernels.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace gpux {

enum class HostEngine : std::uint8_t {
  automatic,    ///< Interprets a kernel until its work repays compiling it.
  interpreter,  ///< Needs no library.
  jit,          ///< Compiles every kernel at its first launch. Needs libLLVM.
};

/// As `GPUX_ENGINE` spells it.
constexpr std::string_view to_string(HostEngine engine) {
  switch (engine) {
    case HostEngine::automatic: return "auto";
    case HostEngine::interpreter: return "interpreter";
    case HostEngine::jit: return "jit";
  }
  return "unknown";
}

namespace detail::host {

constexpr std::optional<HostEngine> engine_named(std::string_view name) {
  for (const HostEngine engine : {HostEngine::automatic, HostEngine::interpreter, HostEngine::jit}) {
    if (to_string(engine) == name) return engine;
  }
  return std::nullopt;
}

}  // namespace detail::host
}  // namespace gpux
