// The precompiled library: what keeps totals and writes traces, compiled once.
#define GPUX_DETAIL_BUILDING_LIBRARY
#include <gpux/profile/make_profiler.hpp>
