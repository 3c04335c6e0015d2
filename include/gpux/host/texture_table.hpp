// The textures and surfaces that a host device's kernels may name.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include <gpux/core/texels.hpp>

namespace gpux::detail::host {

/// A texture or a surface as a kernel sees it. Its texels are in a region of the address space, row after row.
struct Image {
  bool is_surface = false;
  TexelLayout layout{};
  std::uint64_t address = 0;
  std::uint64_t pitch = 0;
  Sampler sampler{};

  /// `x` counts bytes.
  [[nodiscard]] std::uint64_t address_of(std::uint64_t x, std::uint64_t y, std::uint64_t z) const {
    return address + (((z * layout.size[1]) + y) * pitch) + x;
  }
};

/// Any thread may use it. No handle is given twice, so a stale one names nothing.
class TextureTable {
 public:
  std::uint64_t add(const Image& image) {
    const std::unique_lock lock(mutex_);
    images_.emplace(next_, image);
    return next_++;
  }

  void remove(std::uint64_t handle) {
    const std::unique_lock lock(mutex_);
    images_.erase(handle);
  }

  [[nodiscard]] std::optional<Image> find(std::uint64_t handle) const {
    const std::shared_lock lock(mutex_);
    const auto found = images_.find(handle);
    return found != images_.end() ? std::optional(found->second) : std::nullopt;
  }

  [[nodiscard]] bool has_given(std::uint64_t handle) const {
    const std::shared_lock lock(mutex_);
    return handle >= first && handle < next_;
  }

 private:
  /// Far from the small numbers that are passed by mistake.
  static constexpr std::uint64_t first = 0x7E80'0001;

  mutable std::shared_mutex mutex_;
  std::map<std::uint64_t, Image> images_;
  std::uint64_t next_ = first;
};

}  // namespace gpux::detail::host
