// Marks the functions that are compiled into the library under GPUX_PRECOMPILED, and else into each file that calls
// them.
//
// Such an entry is declared with GPUX_DETAIL_ENTRY. Its definition, and the headers that only it needs, stand under
// `#ifdef GPUX_DETAIL_DEFINES_ENTRIES`.
#pragma once

#if defined(GPUX_DETAIL_BUILDING_LIBRARY)
#define GPUX_DETAIL_ENTRY [[gnu::used, gnu::visibility("default")]] inline
#define GPUX_DETAIL_DEFINES_ENTRIES
#elif defined(GPUX_PRECOMPILED)
#define GPUX_DETAIL_ENTRY
#else
#define GPUX_DETAIL_ENTRY inline
#define GPUX_DETAIL_DEFINES_ENTRIES
#endif
