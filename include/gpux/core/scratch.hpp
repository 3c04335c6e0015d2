// Working space that lies on the stack unless it is unusually large.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace gpux::detail {

/// `size` elements with no particular values. Allocates only for more than `Capacity`.
template <class T, std::size_t Capacity>
class Scratch {
 public:
  explicit Scratch(std::size_t size)
      : large_(size > Capacity ? size : 0), span_(size > Capacity ? large_.data() : small_.data(), size) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] std::span<T> span() { return span_; }

 private:
  std::array<T, Capacity> small_;
  std::vector<T> large_;
  std::span<T> span_;
};

}  // namespace gpux::detail
