// What the checkers know of buffers: which bytes have been given a value, and which buffers were freed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <set>
#include <utility>

#include <gpux/host/address_space.hpp>
#include <gpux/host/check/streams/access.hpp>

namespace gpux::detail::host::check::streams {

class Shadow {
 public:
  explicit Shadow(AddressSpace& space) : space_(space) {}

  /// The host writes pinned memory unseen, so all of that counts as initialised.
  void add(Region region, bool is_device_memory) {
    if (is_device_memory) {
      // Without room for the shadow, all counts as initialised.
      region.defined = static_cast<std::uint8_t*>(std::calloc(region.size, 1));
      region.storage = std::shared_ptr<void>(region.defined, [kept = region.storage](void* defined) mutable {
        std::free(defined);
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

  void define(Range range) const {
    if (std::uint8_t* defined = defined_at(range.begin)) std::memset(defined, 0xFF, range.end - range.begin);
  }

  void define_all() const {
    for (const std::uint64_t begin : shadowed_) define({begin, space_.nearest(begin)->end()});
  }

  /// Copying what is uninitialised is no mistake: the copy is uninitialised too.
  void copy(std::uint64_t from, Range to) const {
    const std::uint8_t* source = defined_at(from);
    std::uint8_t* target = defined_at(to.begin);
    if (source == nullptr) {
      define(to);
      return;
    }
    if (target != nullptr) std::memcpy(target, source, to.end - to.begin);
  }

 private:
  static constexpr std::size_t most_buffers = 4096;
  static constexpr std::size_t most_bytes = std::size_t{128} << 20U;

  [[nodiscard]] std::uint8_t* defined_at(std::uint64_t address) const {
    const auto region = space_.nearest(address);
    if (!region || !region->contains(address, 1) || region->defined == nullptr) return nullptr;
    return region->defined + (address - region->begin);
  }

  AddressSpace& space_;
  std::set<std::uint64_t> shadowed_;
  std::deque<Range> quarantine_;
  std::size_t quarantined_bytes_ = 0;
};

}  // namespace gpux::detail::host::check::streams
