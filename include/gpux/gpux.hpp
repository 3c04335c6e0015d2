// The public templates and the default backend.
#pragma once

#if defined(GPUX_BACKEND_CUDA)
#include <gpux/cuda.hpp>
#elif defined(GPUX_BACKEND_REMOTE)
#include <gpux/remote.hpp>
#else
#include <gpux/host.hpp>
#endif
