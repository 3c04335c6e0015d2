// Global memory that an engine allocates for itself: module variables, blocks of the device heap, a grid's barrier.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <gpux/core/round_up.hpp>
#include <gpux/host/address_space.hpp>
#include <gpux/host/kernel/limits.hpp>

namespace gpux::detail::host {

inline std::byte* host_pointer(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr): kernels compute addresses
}

struct Free {
  void operator()(void* bytes) const { std::free(bytes); }
};
using Zeroed = std::unique_ptr<std::byte, Free>;

/// Pages that nobody touches cost nothing. Null if the process has no memory left.
inline Zeroed allocate_zeroed(std::uint64_t size) { return Zeroed(static_cast<std::byte*>(std::calloc(size + 1, 1))); }

/// Unused bytes beside each region, so that a small overrun does not land in a neighbour.
inline constexpr std::uint64_t region_gap = 64;

/// Zeroed bytes that are in no address space yet. Empty if the process has no memory left.
inline std::optional<Region> make_region(std::uint64_t size, std::uint64_t alignment, std::string name,
                                         bool counts_as_undefined = false) {
  struct Owner {
    Zeroed bytes;
    std::string name;
  };
  if (size > (std::uint64_t{1} << 48)) return std::nullopt;
  auto storage = std::make_shared<Owner>();
  storage->bytes = allocate_zeroed(size + alignment + region_gap + (counts_as_undefined ? size : 0));
  if (!storage->bytes) return std::nullopt;
  storage->name = std::move(name);
  const std::uint64_t begin = round_up(reinterpret_cast<std::uintptr_t>(storage->bytes.get()), alignment);
  auto* defined =
      counts_as_undefined ? reinterpret_cast<std::uint8_t*>(host_pointer(begin + size + region_gap)) : nullptr;
  return Region{.begin = begin, .size = size, .storage = storage, .name = storage->name.c_str(), .defined = defined};
}

/// Keeps a region in an address space for as long as it lives.
class Mapping {
 public:
  Mapping(std::shared_ptr<AddressSpace> memory, Region region)
      : memory_(std::move(memory)), region_(std::move(region)) {
    memory_->add(region_);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { memory_->remove(region_.begin); }

  [[nodiscard]] const Region& region() const { return region_; }

 private:
  std::shared_ptr<AddressSpace> memory_;
  Region region_;
};

}  // namespace gpux::detail::host
