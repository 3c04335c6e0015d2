// The public templates and the default backend.
#pragma once

#if __cplusplus < 202002L
#error "gpux needs C++20 or later: pass -std=c++20"
#elif defined(GPUX_BACKEND_CUDA)
#include <gpux/cuda.hpp>
#elif defined(GPUX_BACKEND_REMOTE)
#include <gpux/remote.hpp>
#else
#include <gpux/host.hpp>
#endif
