// Memory that belongs to a graph.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/runtime/allocation.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>

namespace gpux::detail {

/// It comes from the device's pool when its node is added, so its address is the same at every launch.
template <class B>
class Temporary {
 public:
  static Expected<std::shared_ptr<Temporary>> allocate(DeviceState<B>& device, std::size_t bytes) {
    GPUX_TRY(auto allocation, Allocator<B>(device, MemoryKind::device).allocate(Elements{bytes, 1}, {}));
    return std::make_shared<Temporary>(device, std::move(allocation));
  }

  Temporary(DeviceState<B>& device, std::shared_ptr<Allocation<B>> allocation)
      : device_(device), allocation_(std::move(allocation)), link_(allocation_) {
    allocation_->lasting = &link_;
    device_.graph_bytes.add(range().size());
  }

  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() { device_.graph_bytes.subtract(range().size()); }

  [[nodiscard]] std::span<std::byte> range() const { return allocation_->range(); }
  [[nodiscard]] const Origin* origin() const { return allocation_.get(); }

  /// What a buffer owns. Its spans expire with it, as any buffer's do, and `dropped(origin())` is called then.
  template <class Dropped>
  static std::shared_ptr<Allocation<B>> lend(std::shared_ptr<Temporary> temporary, Dropped dropped) {
    Allocation<B>* const allocation = temporary->allocation_.get();
    // A deleter stays until the last span has gone, so it empties itself.
    return {allocation, [held = std::move(temporary), notify = std::move(dropped)](const Origin* lent) mutable {
              const auto last = std::move(held);
              notify(lent);
            }};
  }

 private:
  DeviceState<B>& device_;
  std::shared_ptr<Allocation<B>> allocation_;
  std::weak_ptr<const Origin> link_;
};

}  // namespace gpux::detail
