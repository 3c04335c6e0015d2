// The public templates and the default backend.
#pragma once

#ifdef GPUX_BACKEND_CUDA
#include <gpux/cuda.hpp>
#else
#include <gpux/host.hpp>
#endif
