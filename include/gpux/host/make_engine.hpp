// Makes a device's engine: compiled here, or in the library under GPUX_PRECOMPILED.
#pragma once

#include <memory>

#include <gpux/core/expected.hpp>
#include <gpux/core/precompiled.hpp>
#include <gpux/host/engine.hpp>

namespace gpux::detail::host {

GPUX_DETAIL_ENTRY std::shared_ptr<Engine> make_engine(Machine machine);

/// Whether kernels can be compiled here. It opens libLLVM.
GPUX_DETAIL_ENTRY Status check_jit();

}  // namespace gpux::detail::host

#ifdef GPUX_DETAIL_DEFINES_ENTRIES

#include <utility>

#include <gpux/host/jit/target.hpp>
#include <gpux/host/ptx_engine.hpp>

namespace gpux::detail::host {

inline std::shared_ptr<Engine> make_engine(Machine machine) { return std::make_shared<PtxEngine>(std::move(machine)); }

inline Status check_jit() {
  GPUX_TRY(jit::host_target());
  return {};
}

}  // namespace gpux::detail::host

#endif
