// An access to memory, and the stretch of addresses that allows it.
#pragma once

#include <cstddef>
#include <cstdint>

#include <gpux/core/finding.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::host {

struct Access {
  unsigned thread;
  ptx::Space space;
  std::uint64_t address;
  std::uint64_t size;
  unsigned alignment;  ///< A power of two.
  Finding::Action action;
};

/// Addresses of one state space that lie together in the host's memory.
struct Window {
  std::uint64_t begin = 0;
  std::uint64_t size = 0;
  std::byte* host = nullptr;               ///< Where `begin` lies for thread 0.
  std::uint64_t per_thread = 0;            ///< Each thread has its own local memory, at the same addresses.
  ptx::Space actual = ptx::Space::global;  ///< Never generic.
  bool readable = true;                    ///< False once freed.
  bool writable = true;

  [[nodiscard, gnu::always_inline]] bool holds(std::uint64_t address, std::uint64_t bytes) const {
    return address - begin < size && bytes <= size - (address - begin);
  }
  [[nodiscard, gnu::always_inline]] std::byte* at(std::uint64_t address, unsigned thread) const {
    return host + (address - begin + thread * per_thread);
  }
  [[nodiscard]] bool allows(Finding::Action action) const {
    using enum Finding::Action;
    return readable && (action == read || (writable && (action == write || actual != ptx::Space::local)));
  }
};

}  // namespace gpux::detail::host
