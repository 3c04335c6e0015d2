// The memory that a graph's nodes use and do not keep alive.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/runtime/arguments.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>

namespace gpux::detail {

class Uses {
 public:
  /// Keeps memory from being released until a launch is counted, as an `ExtentUse` does.
  using Held = std::vector<std::shared_ptr<const Origin>>;

  /// It has been checked, or is ordinary. A temporary is there for as long as its graph is, whatever becomes of its
  /// buffer.
  void add(const ExtentUse& memory) {
    if (!memory) return;
    for (const OriginLink* link : {&memory.extent().origin, memory.origin().viewed}) {
      const std::shared_ptr<const Origin> origin = link != nullptr ? link->lock() : nullptr;
      if (origin) origins_.push_back(origin->lasting != nullptr ? *origin->lasting : origin);
    }
  }

  /// Of a bare pointer only the bounds of its buffer are known, so another buffer in the same place passes for it.
  template <class B>
  void add(const DeviceState<B>& device, const ArgumentView& argument) {
    if (argument.range) {
      add(argument.range);
    } else if (argument.type.is_address) {
      const std::byte* pointer = nullptr;
      std::memcpy(static_cast<void*>(&pointer), argument.value, sizeof pointer);
      if (pointer == nullptr) return;
      const Expected<AddressInfo> buffer = device.locate(pointer);
      if (buffer && buffer->kind != AddressKind::unknown) buffers_.push_back(*buffer);
    }
  }

  void add(const Uses& others) {
    origins_.insert(origins_.end(), others.origins_.begin(), others.origins_.end());
    buffers_.insert(buffers_.end(), others.buffers_.begin(), others.buffers_.end());
  }

  void drop_repeats() {
    const std::owner_less<> is_before;
    std::ranges::sort(origins_, is_before);
    const auto is_repeat = [&](const auto& a, const auto& b) { return !is_before(a, b); };
    origins_.erase(std::ranges::unique(origins_, is_repeat).begin(), origins_.end());
    std::ranges::sort(buffers_, {}, &AddressInfo::begin);
    buffers_.erase(std::ranges::unique(buffers_).begin(), buffers_.end());
  }

  /// Adds to `held`, unless some of the memory is gone.
  template <class B>
  [[nodiscard]] bool hold(const DeviceState<B>& device, Held& held) const {
    for (const auto& origin : origins_) {
      if (!held.emplace_back(origin.lock())) return false;
    }
    return std::ranges::all_of(buffers_, [&](const AddressInfo& buffer) {
      const Expected<AddressInfo> now = device.locate(static_cast<const std::byte*>(buffer.begin));
      return now && *now == buffer;
    });
  }

 private:
  std::vector<std::weak_ptr<const Origin>> origins_;
  std::vector<AddressInfo> buffers_;
};

}  // namespace gpux::detail
