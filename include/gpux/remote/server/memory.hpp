// A client's memory, and the buffers that its pool cuts from it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/server/device.hpp>
#include <gpux/remote/server/ledger.hpp>
#include <gpux/remote/server/limits.hpp>
#include <gpux/runtime/hooks.hpp>

namespace gpux::detail::remote::server {

template <class B>
class Memory {
  /// What goes back to the backend, once no work can use it.
  struct Held {
    std::shared_ptr<Held> addresses;  ///< That it backs, if any.
    Allowance::Share share;
    raw::Memory<B> memory;
  };

  enum class Role : std::uint8_t { allocation, addresses, backing };

 public:
  static constexpr std::string_view noun = "memory";
  using Shared = std::shared_ptr<Memory>;

  static Expected<Shared> allocate(Device<B>& device, std::size_t bytes) {
    if (!is_sane({0, bytes})) return failure(Errc::out_of_memory, "no memory has ", bytes, " bytes");
    return obtain(device, Role::allocation, bytes, nullptr,
                  [&] { return device.state->backend.allocate(MemoryKind::device, bytes); });
  }

  static Expected<Shared> reserve(Device<B>& device, std::size_t bytes) {
    if (!is_sane({0, bytes}) || bytes % slab_page != 0 || device.pooling.tract_bytes == 0 || device.checks()) {
      return failure(Errc::invalid_argument, "this device cannot reserve ", bytes, " addresses");
    }
    return obtain(device, Role::addresses, bytes, nullptr,
                  [&] { return device.state->backend.reserve_addresses(bytes); });
  }

  Expected<Shared> back(message::Range part) {
    if (role_ != Role::addresses || !lies_in(part, range_) || (part.address - range_.address) % slab_page != 0 ||
        part.bytes % slab_page != 0 || device_.ledger.memory.overlaps(part)) {
      return failure(Errc::invalid_argument, "only whole pages of reserved addresses can be backed, and each once");
    }
    if (part.address < used_end_) device_.state->reaper.flush();  // Their last backing may not have gone yet.
    used_end_ = std::max(used_end_, end_of(part));
    return obtain(device_, Role::backing, part.bytes, held_,
                  [&] { return device_.state->backend.back_addresses(held_->memory, span_of(part)); });
  }

  Memory(Device<B>& device, Role role, std::size_t bytes, std::shared_ptr<Held> held)
      : device_(device), role_(role), range_{address_of(held->memory.address()), bytes}, held_(std::move(held)) {
    if (role_ != Role::addresses) device_.ledger.memory.add({range_});
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  ~Memory() {
    std::vector<RangeSet::Entry> buffers;
    if (role_ != Role::addresses) {
      device_.ledger.memory.remove(range_);
      buffers = device_.ledger.buffers.remove(range_);
      ++device_.ledger.epoch;
    }
    auto release = [&backend = device_.state->backend, dying = std::move(buffers), dropped = std::move(held_)] {
      for (const RangeSet::Entry& buffer : dying) tell_death(backend, buffer);
    };
    device_.state->reaper.release_after_work(std::move(release), role_ != Role::addresses ? range_.bytes : 0);
  }

  [[nodiscard]] message::Range range() const { return range_; }

  Status born(message::Range buffer) {
    Ledger& ledger = device_.ledger;
    const bool is_placed = device_.checks() ? buffer.address == range_.address : role_ != Role::backing;
    if (!ledger.keeps_bounds || !is_placed || !lies_in(buffer, range_) || !ledger.memory.has(buffer) ||
        buffer.address % allocation_alignment != 0 || ledger.buffers.overlaps(buffer)) {
      return failure(Errc::invalid_argument, "no buffer of ", buffer.bytes, " bytes can be born at ", buffer.address);
    }
    if (ledger.buffers.size() == most_buffers) {
      return failure(Errc::out_of_memory, "the server's limit for a client is ", most_buffers, " buffers on a device");
    }
    ledger.buffers.add({buffer, held_});
    device_.state->backend.range_born(held_->memory, span_of(buffer), true);
    return {};
  }

  /// A checker must know of a buffer while work may use it; so there it dies with its memory, which it has to itself.
  static void died(Device<B>& device, Address address) {
    if (device.checks() || device.ledger.buffers.at(address) == nullptr) return;
    ++device.ledger.epoch;
    tell_death(device.state->backend, device.ledger.buffers.remove({address, 1}).front());
  }

 private:
  template <class Get>
  static Expected<Shared> obtain(Device<B>& device, Role role, std::size_t bytes, std::shared_ptr<Held> addresses,
                                 Get get) {
    Allowances& allowances = device.common.allowances;
    Allowance& allowance = role == Role::addresses ? allowances.addresses : allowances.memory;
    return device.with_room([&]() -> Expected<Shared> {
      GPUX_TRY(auto share, allowance.take(std::max(bytes, least_memory_charge)));
      GPUX_TRY(auto memory, get());
      auto held = std::make_shared<Held>(Held{addresses, std::move(share), std::move(memory)});
      return std::make_shared<Memory>(device, role, bytes, std::move(held));
    });
  }

  static void tell_death(raw::Device<B>& backend, const RangeSet::Entry& buffer) {
    backend.range_died(static_cast<const Held*>(buffer.owner.get())->memory, span_of(buffer.range));
  }

  Device<B>& device_;
  Role role_;
  message::Range range_;
  std::shared_ptr<Held> held_;
  Address used_end_ = 0;  // Of the addresses that were ever backed.
};

}  // namespace gpux::detail::remote::server
