// Where the state spaces lie among generic addresses: the meaning of cvta and isspacep.
#pragma once

#include <cstdint>

#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

/// A global address is the host's own. These windows lie above all that a process can map.
inline constexpr std::uint64_t shared_window = 0x0200'0001'0000'0000;
inline constexpr std::uint64_t local_window = 0x0200'0002'0000'0000;
inline constexpr std::uint64_t function_window = 0x0200'0003'0000'0000;
inline constexpr std::uint64_t window_size = std::uint64_t{1} << 32;

/// `.param` addresses are local ones: a function's parameters are on the stack, and the kernel's lie from here on.
inline constexpr std::uint64_t kernel_parameters = 0x0100'0000;

/// The start of shared memory belongs to the system, as on the GPU. Cooperative groups keep their barriers there.
inline constexpr std::uint32_t reserved_shared_bytes = 1024;

/// The generic addresses of a module's `.const` variables, which are global memory too.
struct ConstantBank {
  std::uint64_t begin = 0;
  std::uint64_t size = 0;
};

/// What turns an address in `space` into a generic one.
constexpr std::uint64_t window_of(ptx::Space space, const ConstantBank& bank) {
  switch (space) {
    case ptx::Space::shared: return shared_window;
    case ptx::Space::local:
    case ptx::Space::param: return local_window;
    case ptx::Space::constant: return bank.begin;
    default: return 0;
  }
}

/// Only generic and global addresses have more than 32 bits.
constexpr bool has_short_addresses(ptx::Space space) {
  return space != ptx::Space::generic && space != ptx::Space::global;
}

constexpr ptx::Space space_of(std::uint64_t generic, const ConstantBank& bank) {
  if (generic - shared_window < window_size) return ptx::Space::shared;
  if (generic - local_window < kernel_parameters) return ptx::Space::local;
  if (generic - local_window < window_size) return ptx::Space::param;
  return generic - bank.begin < bank.size ? ptx::Space::constant : ptx::Space::global;
}

/// The window of kernel parameters lies within the global one.
constexpr bool is_in_space(std::uint64_t generic, ptx::Space space, const ConstantBank& bank) {
  const ptx::Space actual = space_of(generic, bank);
  return actual == space || (space == ptx::Space::global && actual == ptx::Space::param);
}

inline constexpr std::uint64_t function_spacing = 16;

constexpr std::uint64_t function_address(std::uint32_t index) { return function_window + index * function_spacing; }

/// Past every function if `address` is not that of one.
constexpr std::uint64_t function_at(std::uint64_t address) {
  return address % function_spacing == 0 ? (address - function_window) / function_spacing : ~std::uint64_t{0};
}

}  // namespace gpux::detail::host::ops
