// Keeps the interpreter fast whatever flags its user compiles with.
#pragma once

/// On a function that runs once a step or more: GCC optimises it in a debug build too. It inlines only what is marked
/// `always_inline` there, so such functions index plain arrays and pointers rather than containers.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__OPTIMIZE__)
#define GPUX_DETAIL_HOT [[gnu::optimize("O2")]]
#else
#define GPUX_DETAIL_HOT
#endif

#define GPUX_DETAIL_INLINE [[gnu::always_inline]] inline
