// `__COUNTER__`, which every compiler has, and of which clang 22 warns under -Wpedantic outside a system header.
#pragma once
#pragma GCC system_header

#define GPUX_DETAIL_COUNTER __COUNTER__
