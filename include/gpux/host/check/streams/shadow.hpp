// What the checkers know of buffers: which bytes have been given a value, and which buffers were freed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include <gpux/core/rows.hpp>
#include <gpux/host/address_space.hpp>
#include <gpux/host/check/streams/access.hpp>
#include <gpux/host/kernel/device_memory.hpp>

namespace gpux::detail::host::check::streams {

class Shadow {
 public:
  explicit Shadow(AddressSpace& space) : space_(space) {}

  /// The host writes pinned memory unseen, so all of that counts as initialised.
  void add(Region region, bool is_device_memory) {
    if (is_device_memory) {
      // Without room for the shadow, all counts as initialised.
      region.defined = reinterpret_cast<std::uint8_t*>(allocate_zeroed(region.size).release());
      region.storage = std::shared_ptr<void>(region.defined, [kept = region.storage](void* defined) mutable {
        Free()(defined);
        kept.reset();
      });
      shadowed_.insert(region.begin);
    }
    space_.add(std::move(region));
  }

  void mark_freed(Range range, std::uint64_t serial) { space_.mark_freed(range.begin, serial); }

  /// Keeps the latest buffers, so that a stale address leads to one that is known as freed and not to a new one.
  void remove(Range range) {
    shadowed_.erase(range.begin);
    if (!space_.nearest(range.begin)->storage) {  // Registered: the user's again.
      space_.remove(range.begin);
      return;
    }
    quarantine_.push_back(range);
    quarantined_bytes_ += range.end - range.begin;
    while (quarantine_.size() > most_buffers || (quarantined_bytes_ > most_bytes && quarantine_.size() > 1)) {
      space_.remove(quarantine_.front().begin);
      quarantined_bytes_ -= quarantine_.front().end - quarantine_.front().begin;
      quarantine_.pop_front();
    }
  }

  void define_all() const {
    for (const std::uint64_t begin : shadowed_) {
      const auto region = space_.nearest(begin);
      if (region->defined != nullptr) std::memset(region->defined, 0xFF, region->size);
    }
  }

  void undefine(std::span<const std::byte> bytes) const {
    if (std::byte* defined = defined_at(bytes.data())) std::memset(defined, 0, bytes.size());
  }

  [[nodiscard]] bool is_defined(std::span<const std::byte> bytes) const {
    const std::byte* defined = defined_at(bytes.data());
    return defined == nullptr ||
           std::all_of(defined, defined + bytes.size(), [](std::byte bits) { return bits == ~std::byte{}; });
  }

  void fill(const command::Fill& fill) const { define(fill); }

  /// Copying what is uninitialised is no mistake: the copy is uninitialised too.
  void copy(command::Copy copy) const {
    copy.from = defined_at(copy.from);
    if (copy.from == nullptr) {
      define(copy);
      return;
    }
    copy.to = defined_at(copy.to);
    if (copy.to != nullptr) copy_rows(copy);
  }

 private:
  static constexpr std::size_t most_buffers = 4096;
  static constexpr std::size_t most_bytes = std::size_t{128} << 20U;

  [[nodiscard]] std::byte* defined_at(const std::byte* byte) const {
    const std::uint64_t address = range_of(byte, 1).begin;
    const auto region = space_.nearest(address);
    if (!region || !region->contains(address, 1) || region->defined == nullptr) return nullptr;
    return reinterpret_cast<std::byte*>(region->defined) + (address - region->begin);
  }

  template <class Command>
  void define(const Command& command) const {
    std::byte* defined = defined_at(command.to);
    if (defined == nullptr) return;
    for_each_row(command, [&](std::size_t, std::size_t to) { std::memset(defined + to, 0xFF, command.bytes); });
  }

  AddressSpace& space_;
  std::set<std::uint64_t> shadowed_;
  std::deque<Range> quarantine_;
  std::size_t quarantined_bytes_ = 0;
};

}  // namespace gpux::detail::host::check::streams
