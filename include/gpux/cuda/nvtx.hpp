// NVTX ranges, which tools such as Nsight Systems show. Without the toolkit's header for them there are none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Version 3 links nothing, and loads the tool that NVTX_INJECTION64_PATH names. It cannot follow an older one.
#if !defined(NVTX_VERSION) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

#include <gpux/core/handle.hpp>
#include <gpux/core/utf8.hpp>

namespace gpux::detail::cuda {

struct EndRange {
  void operator()([[maybe_unused]] std::uint64_t range) const {
#if defined(NVTX_VERSION) && NVTX_VERSION >= 3
    nvtxRangeEnd(range);
#endif
  }
};

/// Of the kind that may overlap others, and end on any thread.
using Range = Handle<std::uint64_t, EndRange>;

inline Range start_range([[maybe_unused]] std::string_view name) {
#if defined(NVTX_VERSION) && NVTX_VERSION >= 3
  return Range(nvtxRangeStartA(valid_utf8(name).c_str()));
#else
  return {};
#endif
}

}  // namespace gpux::detail::cuda
