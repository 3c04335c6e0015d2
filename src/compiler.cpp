// The precompiled library: what compiles and links sources, compiled once.
#define GPUX_DETAIL_BUILDING_LIBRARY
#include <gpux/compile/compiler.hpp>
