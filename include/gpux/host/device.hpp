// A host device: an engine, its memory, and the streams that feed it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/host/address_space.hpp>
#include <gpux/host/checker.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/event.hpp>
#include <gpux/host/health.hpp>
#include <gpux/host/memory.hpp>
#include <gpux/host/module.hpp>
#include <gpux/host/options.hpp>
#include <gpux/host/stream.hpp>

namespace gpux::detail::host {

using MakeChecker = std::unique_ptr<DeviceChecker> (*)(AddressSpace&, Health&);

class Device {
 public:
  /// `space` is the memory of the engine's machine. `make_checker` is null unless checks are on.
  Device(DeviceInfo info, std::size_t memory_limit, std::shared_ptr<AddressSpace> space, std::shared_ptr<Engine> engine,
         MakeChecker make_checker)
      : info_(std::move(info)),
        device_budget_(std::make_shared<Budget>(memory_limit)),
        space_(std::move(space)),
        engine_(std::move(engine)),
        checker_(make_checker != nullptr ? make_checker(*space_, *health_) : nullptr) {}

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] Status sync() const { return health_->status(); }
  [[nodiscard]] Expected<Stream> create_stream(StreamOptions) const {
    return Stream(*health_, checker_ ? checker_->create_stream() : nullptr);
  }
  [[nodiscard]] Expected<Event> create_event(EventOptions) const { return Event(*health_, checker_.get()); }

  Expected<Module> load(std::string text, std::string name) {
    GPUX_TRY(auto module, engine_->load(std::move(text), std::move(name)));
    return Module(std::move(module), info_.limits);
  }

  [[nodiscard]] Expected<MemoryInfo> memory() const { return device_budget_->info(); }

  Expected<Memory> allocate(MemoryKind kind, std::size_t bytes) {
    return Memory::allocate(kind == MemoryKind::device ? device_budget_ : pinned_budget_, kind, bytes,
                            checker_ ? isolated_storage : compact_storage);
  }

  [[nodiscard]] Expected<Memory> register_memory(std::span<std::byte> range, bool /*writable*/) const {
    if (space_->overlapping(number(range.data()), range.size())) {
      return failure(Errc::invalid_argument, "some of the range is pinned or registered already");
    }
    return Memory(range.data());
  }

  void range_born(const Memory& memory, std::span<std::byte> range, bool writable) {
    Region region{
        .begin = number(range.data()), .size = range.size(), .writable = writable, .storage = memory.storage()};
    if (region.storage) evict_registrations(region);
    if (checker_) {
      checker_->range_born(std::move(region), memory.kind() == MemoryKind::device);
      return;
    }
    space_->add(std::move(region));
  }

  void range_dropped(std::span<std::byte> range) {
    if (checker_) checker_->range_dropped(range);
  }

  void range_died(const Memory& memory, std::span<std::byte> range) {
    if (was_evicted(memory)) return;
    if (checker_) {
      checker_->range_died(range);
      return;
    }
    space_->remove(number(range.data()));
  }

  [[nodiscard]] Status seen_done() const {
    if (checker_) checker_->seen_done();
    return health_->status();
  }

  [[nodiscard]] bool may_reach(const std::byte* address) const {
    const auto region = space_->nearest(number(address));
    return region && number(address) - region->begin <= region->size;
  }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  static std::uint64_t number(const std::byte* address) { return reinterpret_cast<std::uintptr_t>(address); }

  // A registration that was dropped in a callback dies late. By then its memory may have been freed, and be a buffer's.

  void evict_registrations(const Region& successor) {
    while (true) {
      const auto stale = space_->overlapping(successor.begin, successor.size);
      if (!stale || stale->storage) return;
      space_->remove(stale->begin);
    }
  }

  [[nodiscard]] bool was_evicted(const Memory& memory) const {
    if (memory.storage()) return false;
    const auto region = space_->nearest(number(memory.address()));
    return !region || region->begin != number(memory.address()) || region->storage;
  }

  DeviceInfo info_;
  std::unique_ptr<Health> health_ = std::make_unique<Health>();
  std::shared_ptr<Budget> device_budget_;
  std::shared_ptr<Budget> pinned_budget_ = std::make_shared<Budget>(physical_memory());
  std::shared_ptr<AddressSpace> space_;
  std::shared_ptr<Engine> engine_;
  std::unique_ptr<DeviceChecker> checker_;
};

}  // namespace gpux::detail::host
