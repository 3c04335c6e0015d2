// The memory behind a buffer: how it is got, and how it is given up.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include <gpux/core/callback_scope.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/hooks.hpp>

namespace gpux::detail {

template <class B>
class Allocation : public Origin {
 public:
  enum class Tenure { allocated, registered, registered_const };

  /// Of no bytes.
  Allocation(DeviceOwner<B> owner, MemoryKind memory_kind)
      : Origin{owner.get(), memory_kind}, owner_(std::move(owner)) {}

  Allocation(DeviceOwner<B> owner, MemoryKind memory_kind, Tenure tenure, typename B::Memory memory, std::size_t bytes)
      : Origin{owner.get(), memory_kind, memory.copy_address() - memory.address()},
        owner_(std::move(owner)),
        range_(memory.address(), bytes),
        memory_(std::move(memory)),
        tenure_(tenure) {
    owner_->backend.range_born(*memory_, range_, tenure != Tenure::registered_const);
  }

  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  ~Allocation() {
    if (!memory_) return;
    range_dropped(owner_->backend, range_);
    const int registrations = tenure_ == Tenure::allocated ? 0 : 1;
    owner_->dying_registrations += registrations;
    owner_->reaper.release_after_work(
        [&state = *owner_, range = range_, memory = std::move(memory_), registrations]() mutable {
          state.backend.range_died(*memory, range);
          memory.reset();
          state.dying_registrations -= registrations;
        },
        range_.size());
    // Registered memory is the user's, who may free it as soon as this returns.
    if (registrations == 0 || CallbackScope::is_active()) return;
    owner_->reaper.flush();
    owner_->errors->unobserved(seen_done(owner_->backend));
  }

  [[nodiscard]] std::span<std::byte> range() const { return range_; }

 private:
  DeviceOwner<B> owner_;
  std::span<std::byte> range_;
  std::optional<typename B::Memory> memory_;
  Tenure tenure_ = Tenure::allocated;
};

/// If memory runs out and dropped buffers may make up the difference, waits for them and tries again.
template <class B>
Expected<typename B::Memory> allocate_or_reclaim(DeviceState<B>& device, MemoryKind kind, std::size_t bytes) {
  auto memory = device.backend.allocate(kind, bytes);
  if (!memory.has_error() || memory.error().code() != Errc::out_of_memory) return memory;
  const std::size_t pending = device.reaper.pending_bytes();  // Read first: the reaper moves bytes from here to `free`.
  GPUX_TRY(const MemoryInfo now, device.backend.memory());
  if (kind == MemoryKind::device && bytes > now.free + pending) return memory;
  device.reaper.flush();
  return device.backend.allocate(kind, bytes);
}

/// If the range is taken, perhaps by a registration that was dropped in a callback, waits for that and tries again.
template <class B>
Expected<typename B::Memory> register_or_reclaim(DeviceState<B>& device, std::span<std::byte> range, bool writable) {
  const bool may_help = device.dying_registrations > 0;
  auto memory = device.backend.register_memory(range, writable);
  if (!memory.has_error() || !may_help) return memory;
  device.reaper.flush();
  return device.backend.register_memory(range, writable);
}

template <class B>
Expected<std::shared_ptr<Allocation<B>>> allocate_elements(const DeviceOwner<B>& device, MemoryKind kind,
                                                           std::size_t count, std::size_t element_size) {
  GPUX_TRY(device->admit("allocate"));
  if (count == 0) return std::make_shared<Allocation<B>>(device, kind);
  if (count > std::size_t{std::numeric_limits<std::ptrdiff_t>::max()} / element_size) {
    return failure(Errc::out_of_memory, "allocate: ", count, " elements of ", counted(element_size, "byte"),
                   " are more than any memory holds; is the count negative?");
  }
  GPUX_TRY(device->tripwires.allocation.pass());
  const std::size_t bytes = count * element_size;
  GPUX_TRY(auto memory, device->answer("allocate", allocate_or_reclaim(*device, kind, bytes)));
  return std::make_shared<Allocation<B>>(device, kind, Allocation<B>::Tenure::allocated, std::move(memory), bytes);
}

template <class B>
Expected<std::shared_ptr<Allocation<B>>> register_bytes(const DeviceOwner<B>& device, std::span<std::byte> range,
                                                        bool writable) {
  using Tenure = typename Allocation<B>::Tenure;
  GPUX_TRY(device->admit("register_memory"));
  if (range.empty()) return std::make_shared<Allocation<B>>(device, MemoryKind::pinned);
  GPUX_TRY(device->tripwires.allocation.pass());
  GPUX_TRY(auto memory, device->answer("register_memory", register_or_reclaim(*device, range, writable)));
  return std::make_shared<Allocation<B>>(device, MemoryKind::pinned,
                                         writable ? Tenure::registered : Tenure::registered_const, std::move(memory),
                                         range.size());
}

}  // namespace gpux::detail
