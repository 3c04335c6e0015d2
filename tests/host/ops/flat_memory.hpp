// One run of bytes that stands for every state space, and counts the accesses that an engine would report.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gpux/host/ops/operation.hpp>

namespace gpux::test {

class FlatMemory final : public detail::host::ops::Memory {
 public:
  std::vector<std::byte> bytes;
  int faults = 0;
  int writes = 0;

  void read(const Place& from, std::span<std::byte> to) override {
    std::ranges::fill(to, std::byte{0});
    std::ranges::copy(reach(from, to.size()), to.begin());
  }

  void write(std::span<const std::byte> from, const Place& to) override {
    ++writes;
    const std::span<std::byte> target = reach(to, from.size());
    std::ranges::copy(from.first(target.size()), target.begin());
  }

  /// Returns the address.
  std::uint64_t append(std::span<const std::byte> data, std::size_t alignment) {
    const std::size_t address = (bytes.size() + alignment - 1) / alignment * alignment;
    bytes.resize(address + data.size());
    std::ranges::copy(data, std::span(bytes).subspan(address).begin());
    return address;
  }

  /// The `index`th of an array of `bits`-bit elements at address 0.
  [[nodiscard]] std::uint64_t element(std::size_t index, unsigned bits) const {
    std::uint64_t value = 0;
    for (std::size_t bit = 0, at = index * bits; bit < bits; ++bit, ++at) {
      value |= (std::to_integer<std::uint64_t>(bytes.at(at / 8)) >> (at % 8) & 1) << bit;
    }
    return value;
  }

  /// The element was zero.
  void set_element(std::size_t index, unsigned bits, std::uint64_t value) {
    for (std::size_t bit = 0, at = index * bits; bit < bits; ++bit, ++at) {
      bytes.at(at / 8) |= static_cast<std::byte>((value >> bit & 1) << (at % 8));
    }
  }

 private:
  std::span<std::byte> reach(const Place& place, std::size_t size) {
    if (place.address % place.alignment == 0 && place.address <= bytes.size() && size <= bytes.size() - place.address) {
      return std::span(bytes).subspan(place.address, size);
    }
    ++faults;
    return {};
  }
};

}  // namespace gpux::test
