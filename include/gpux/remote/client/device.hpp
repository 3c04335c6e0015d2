// A server's device, as the client has it.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/backend.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/remote/client/event.hpp>
#include <gpux/remote/client/graph.hpp>
#include <gpux/remote/client/memory.hpp>
#include <gpux/remote/client/module.hpp>
#include <gpux/remote/client/site.hpp>
#include <gpux/remote/client/stream.hpp>
#include <gpux/remote/client/texture.hpp>

namespace gpux::detail::remote::client {

class Device {
 public:
  static Expected<Device> open(const std::shared_ptr<Peer>& peer, int ordinal, std::shared_ptr<ErrorLog> errors) {
    const Id id = peer->new_id();
    GPUX_TRY(auto facts, peer->ask(message::OpenDevice{id, ordinal}));
    const Pooling& pooling = facts.pooling;
    if (pooling.gap % allocation_alignment != 0 || pooling.gap > slab_page || pooling.tract_bytes % slab_page != 0) {
      return failure(Errc::disconnected, peer->name(), " describes memory that cannot be");
    }
    // The others need the client's memory, or the driver itself.
    std::erase_if(facts.info.features, [](Feature feature) {
      return feature != Feature::cooperative_launch && feature != Feature::stream_priorities;
    });
    facts.info.features.push_back(Feature::registered_memory);
    auto health = std::make_shared<Health>(std::move(errors));
    peer->listener().watch(id, health);
    return Device(std::make_shared<Site>(peer, id, std::move(health), facts.checks), std::move(facts.info), pooling);
  }

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] Pooling pooling() const { return pooling_; }
  [[nodiscard]] Status sync() const { return site_->status(); }
  [[nodiscard]] Status seen_done() const { return site_->seen_done(site_->id); }

  [[nodiscard]] Expected<Stream> create_stream(StreamOptions options) const {
    GPUX_TRY(peer().status());
    return Stream(site_, options.priority);
  }

  [[nodiscard]] Expected<Event> create_event(EventOptions options) const { return Event(*site_, options.timing); }

  /// For the profiler, which does not record these events again meanwhile.
  [[nodiscard]] Expected<std::vector<std::chrono::nanoseconds>> elapsed_since(
      const Event& start, std::span<const Event* const> events) const {
    std::vector<message::AskElapsed> requests(events.size());
    for (std::size_t i = 0; i < events.size(); ++i) requests[i] = {start.latest_id(), events[i]->latest_id()};
    GPUX_TRY(const auto counts, peer().ask_all(requests));
    return std::vector<std::chrono::nanoseconds>(counts.begin(), counts.end());
  }

  [[nodiscard]] static Expected<AdoptedStream<Stream>> adopt_stream(const void*, AdoptOptions) {
    return failure(Errc::unsupported, "a server cannot use this process's streams; create one");
  }

  [[nodiscard]] static Expected<Event> adopt_event(const void*, AdoptOptions) {
    return failure(Errc::unsupported, "a server cannot use this process's events; create one");
  }

  [[nodiscard]] Expected<Module> load(const ModuleCode& code) const { return Module::load(*site_, code); }
  [[nodiscard]] Expected<Graph> instantiate(const Graph::Whole& plan) const { return Graph::instantiate(*site_, plan); }
  [[nodiscard]] Expected<MemoryInfo> memory() const { return peer().ask(message::AskMemory{site_->id}); }

  [[nodiscard]] Expected<Array> create_array(const TexelLayout& layout) const {
    Lease lease(site_->peer);
    GPUX_TRY(peer().ask(message::CreateArray{site_->id, lease.id(), layout}));
    return Array{std::move(lease)};
  }

  [[nodiscard]] Expected<Texture> create_texture(const TextureDescription& description) const {
    const std::byte* const linear = description.address;
    if (linear != nullptr && site_->is_clients(linear)) {
      return failure(Errc::unsupported, "a texture on a server cannot read this process's memory; use a buffer");
    }
    Lease lease(site_->peer);
    GPUX_TRY(const auto native,
             peer().ask(message::CreateTexture{site_->id, lease.id(), description, address_of(linear)}));
    return Texture{std::move(lease), native};
  }

  [[nodiscard]] Expected<Memory> allocate(MemoryKind kind, std::size_t bytes) const {
    if (kind == MemoryKind::pinned) return Memory::allocate_here(bytes, peer().new_id());
    if (kind == MemoryKind::device) return obtain<message::Allocate>(site_->id, bytes);
    return failure(Errc::unsupported, "memory cannot be managed across a network; allocate a buffer, and copy");
  }

  [[nodiscard]] Expected<Memory> reserve_addresses(std::size_t bytes) const {
    return obtain<message::ReserveAddresses>(site_->id, bytes);
  }

  [[nodiscard]] Expected<Memory> back_addresses(const Memory& addresses, std::span<std::byte> range) const {
    return obtain<message::BackAddresses>(addresses.id(), range_of(range));
  }

  [[nodiscard]] Expected<Memory> register_memory(std::span<std::byte> range, bool /*writable*/) const {
    if (site_->pinned_ranges.find(range).bytes != 0) {
      return failure(Errc::invalid_argument, "some of the range is pinned or registered already");
    }
    return Memory(range.data(), MemoryKind::pinned, peer().new_id());
  }

  [[nodiscard]] Expected<Memory> adopt_memory(std::span<std::byte> range) const {
    GPUX_TRY(const AddressInfo first, locate(range.data()));
    if (first.kind == AddressKind::unknown) {
      return failure(Errc::invalid_argument,
                     "the pointer is into no buffer or variable of this device; upload or register the data");
    }
    if (range.size() > address_of(first.begin) + first.bytes - address_of(range.data())) {
      return failure(Errc::invalid_argument, counted(range.size(), "byte"), " there reach past the end of a ",
                     first.bytes, "-byte buffer");
    }
    return Memory(range.data(), first.kind == AddressKind::device ? MemoryKind::device : MemoryKind::pinned);
  }

  [[nodiscard]] Expected<AddressInfo> locate(const std::byte* address) const {
    const AddressInfo found = site_->device_ranges.find({address, 1});
    return found.bytes != 0 ? found : site_->pinned_ranges.find({address, 1});
  }

  [[nodiscard]] static Status advise(std::span<std::byte>, Advice) { return {}; }

  void range_born(const Memory& memory, std::span<std::byte> range, bool /*writable*/) const {
    if (memory.is_adopted()) return;
    ranges_of(memory).add(range, memory.id());
    if (is_bounded(memory)) peer().tell(message::Born{memory.id(), range_of(range)});
  }

  void range_died(const Memory& memory, std::span<std::byte> range) const {
    if (memory.is_adopted()) return;
    ranges_of(memory).remove(range.data(), memory.id());
    if (is_bounded(memory)) peer().tell(message::Died{site_->id, address_of(range.data())});
  }

  /// The checker counts the buffer as freed for all the work that follows this note.
  void range_dropped(std::span<std::byte> range) const {
    if (!site_->checks || !site_->device_ranges.remove(range.data())) return;
    site_->post_after_backlogs(letter_of(message::Dropped{site_->id, address_of(range.data())}));
  }

  /// A kernel may have handed out an address that the client has not heard of.
  [[nodiscard]] bool may_reach(const std::byte* address) const {
    const Ranges& known = site_->device_ranges;
    if (known.has(address) || known.has(pointer_to(address_of(address) - 1))) return true;
    const Expected<bool> reaches = peer().ask(message::MayReach{site_->id, address_of(address)});
    return reaches.has_error() || *reaches;
  }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  Device(std::shared_ptr<Site> site, DeviceInfo info, Pooling pooling)
      : site_(std::move(site)), info_(std::move(info)), pooling_(pooling) {}

  [[nodiscard]] Peer& peer() const { return *site_->peer; }

  [[nodiscard]] Ranges& ranges_of(const Memory& memory) const {
    return memory.is_here() ? site_->pinned_ranges : site_->device_ranges;
  }

  [[nodiscard]] bool is_bounded(const Memory& memory) const {
    return !memory.is_here() && pooling_.reuse != Reuse::in_order;
  }

  template <class Request, class Size>
  [[nodiscard]] Expected<Memory> obtain(Id from, Size size) const {
    Lease lease(site_->peer);
    GPUX_TRY(const message::Range range, peer().ask(Request{from, lease.id(), size}));
    return Memory(range.address, std::move(lease));
  }

  std::shared_ptr<Site> site_;
  DeviceInfo info_;
  Pooling pooling_;
};

}  // namespace gpux::detail::remote::client
