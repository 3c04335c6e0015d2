// The bounds on PTX that gpux reads, each far above what compilers emit and GPUs run.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpux::detail::ptx::limits {

/// Of a module's text.
inline constexpr std::size_t text_bytes = std::size_t{1} << 30U;

/// Of braces in a function, of operators and parentheses in a constant, and of an array's dimensions.
inline constexpr unsigned nesting = 256;

/// In one function, and in one declaration such as `%r<100>`. Only registers that are mentioned take memory.
inline constexpr std::uint32_t registers = 1U << 24U;

/// Of one variable. Only the bytes that its initialiser spells out take memory in a parsed module.
inline constexpr std::uint64_t variable_bytes = std::uint64_t{1} << 40U;

/// In bytes.
inline constexpr std::uint32_t alignment = 1U << 24U;

/// How often, on average, `brx.idx` instructions may repeat the labels that `.branchtargets` lists in a function.
inline constexpr std::size_t branch_table_uses = 64;

}  // namespace gpux::detail::ptx::limits
