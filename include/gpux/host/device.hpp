// A host device: an engine, its memory, and the streams that feed it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/host/address_space.hpp>
#include <gpux/host/adoptions.hpp>
#include <gpux/host/checker.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/event.hpp>
#include <gpux/host/graph.hpp>
#include <gpux/host/health.hpp>
#include <gpux/host/memory.hpp>
#include <gpux/host/module.hpp>
#include <gpux/host/options.hpp>
#include <gpux/host/stream.hpp>
#include <gpux/host/texture.hpp>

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

  [[nodiscard]] static Expected<AdoptedStream<Stream>> adopt_stream(const void*, AdoptOptions) {
    return failure(Errc::unsupported, "the host backend has no foreign streams; create one, and use its external()");
  }

  [[nodiscard]] static Expected<Event> adopt_event(const void*, AdoptOptions) {
    return failure(Errc::unsupported, "the host backend has no foreign events; create one");
  }

  Expected<Module> load(ModuleCode code) {
    GPUX_TRY(auto module, engine_->load(std::move(code.bytes), std::move(code.name)));
    return Module(std::move(module), info_.limits);
  }

  [[nodiscard]] static Expected<Graph> instantiate(const Plan& plan) { return Graph(plan); }

  [[nodiscard]] Expected<MemoryInfo> memory() const { return device_budget_->info(); }

  Expected<Memory> allocate(MemoryKind kind, std::size_t bytes) {
    return Memory::allocate(kind == MemoryKind::device ? device_budget_ : pinned_budget_, kind, bytes,
                            checker_ ? isolated_storage : compact_storage);
  }

  Expected<Array> create_array(const TexelLayout& layout) {
    GPUX_TRY(Memory memory, allocate(MemoryKind::device, layout.bytes()));
    const std::span texels(memory.address(), layout.bytes());
    range_born(memory, texels, true, "array");
    return Array(texels.data(), [this, texels, owned = std::move(memory)] {
      range_dropped(texels);
      range_died(owned, texels);
    });
  }

  Expected<Texture> create_texture(const TextureDescription& description) {
    return Texture(space_->textures(), description);
  }

  /// A kernel looks up its bounds when it runs, so they cannot change while it is queued. And a checked device keeps
  /// buffers far apart, and a dropped one's addresses out of use.
  [[nodiscard]] Pooling pooling() const {
    constexpr std::size_t tract_bytes = std::size_t{8} << 30U;
    return {checker_ ? Reuse::never : Reuse::same_bounds, compact_gap, tract_bytes};
  }

  [[nodiscard]] static Expected<Memory> reserve_addresses(std::size_t bytes) {
    return Memory::allocate(nullptr, MemoryKind::device, bytes, reserved_storage);
  }

  Expected<Memory> back_addresses(const Memory&, std::span<std::byte> range) {
    return Memory::allocate(device_budget_, MemoryKind::device, range.size(),
                            [range](std::size_t) { return backing_storage(range); });
  }

  [[nodiscard]] Expected<Memory> register_memory(std::span<std::byte> range, bool /*writable*/) const {
    if (space_->overlapping(number(range.data()), range.size())) {
      return failure(Errc::invalid_argument, "some of the range is pinned or registered already");
    }
    return Memory(range.data(), Tenure::registered);
  }

  [[nodiscard]] Expected<Memory> adopt_memory(std::span<std::byte> range) const {
    const std::vector<Region> known = space_->all_overlapping(number(range.data()), range.size());
    const auto own = std::ranges::find(known, false, &Region::is_adopted);
    if (own == known.end()) return Memory(range.data(), Tenure::adopted);
    if (is_freed(*own)) return failure(Errc::invalid_argument, "the memory is that of a buffer which was dropped");
    if (own->contains(number(range.data()), range.size())) return Memory(range.data(), Tenure::aliased);
    return failure(Errc::invalid_argument, counted(range.size(), "byte"), " there reach past the end of a ", own->size,
                   "-byte ", own->name, ", or into it");
  }

  [[nodiscard]] Expected<AddressInfo> locate(const std::byte* address) const {
    const auto region = space_->nearest(number(address));
    if (!region || !region->contains(number(address), 1) || is_freed(*region)) return AddressInfo{};
    return AddressInfo{region->kind, address - (number(address) - region->begin), region->size};
  }

  /// All memory is as near as any other.
  [[nodiscard]] static Status advise(std::span<std::byte>, Advice) { return {}; }

  void range_born(const Memory& memory, std::span<std::byte> range, bool writable, const char* name = "buffer") {
    const std::uint64_t begin = number(range.data());
    if (memory.tenure() == Tenure::adopted) adoptions_->add(begin, begin + range.size(), writable);
    if (is_foreign(memory)) return;
    Region region{
        .begin = begin, .size = range.size(), .writable = writable, .storage = memory.storage(), .name = name};
    region.kind = address_kind_of(memory.kind());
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
    const std::uint64_t begin = number(range.data());
    if (memory.tenure() == Tenure::adopted) adoptions_->remove(begin, begin + range.size());
    if (is_foreign(memory) || was_evicted(memory)) return;
    if (checker_) {
      checker_->range_died(range);
      return;
    }
    space_->remove(begin);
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
  using Tenure = Memory::Tenure;

  static std::uint64_t number(const std::byte* address) { return reinterpret_cast<std::uintptr_t>(address); }
  static bool is_freed(const Region& region) { return region.freed_at != Region{}.freed_at; }

  static bool is_foreign(const Memory& memory) {
    return memory.tenure() == Tenure::adopted || memory.tenure() == Tenure::aliased;
  }

  static AddressKind address_kind_of(MemoryKind kind) {
    if (kind == MemoryKind::device) return AddressKind::device;
    return kind == MemoryKind::pinned ? AddressKind::pinned : AddressKind::managed;
  }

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
  std::unique_ptr<Adoptions> adoptions_ = std::make_unique<Adoptions>(*space_);
  std::shared_ptr<Engine> engine_;
  std::unique_ptr<DeviceChecker> checker_;
};

}  // namespace gpux::detail::host
