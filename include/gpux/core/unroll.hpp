// Asks the compiler to unroll the loop that follows.
#pragma once

#ifdef __NVCC__
#define GPUX_DETAIL_UNROLL(count)  // nvcc warns of this pragma, even in host code.
#else
#define GPUX_DETAIL_PRAGMA(words) _Pragma(#words)
#define GPUX_DETAIL_UNROLL(count) GPUX_DETAIL_PRAGMA(GCC unroll count)
#endif
