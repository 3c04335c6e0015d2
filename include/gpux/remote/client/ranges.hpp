// The buffers and variables that a client knows of, so that an address costs it no question to the server.
#pragma once

#include <cstddef>
#include <iterator>
#include <map>
#include <mutex>
#include <span>

#include <gpux/core/memory_options.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote::client {

/// Of one kind of memory. Any thread may use it.
class Ranges {
 public:
  explicit Ranges(AddressKind kind) : kind_(kind) {}

  /// It takes the place of those that it overlaps: a registration that was dropped in a callback dies late, and by then
  /// its memory may be a buffer's. `owner` tells the two apart.
  void add(std::span<const std::byte> range, Id owner) {
    const std::scoped_lock lock(mutex_);
    for (auto stale = overlapping(range); stale != all_.end(); stale = overlapping(range)) all_.erase(stale);
    all_.insert_or_assign(address_of(range.data()), Entry{range.size(), owner});
  }

  void remove(const std::byte* first, Id owner) {
    const std::scoped_lock lock(mutex_);
    const auto found = all_.find(address_of(first));
    if (found != all_.end() && found->second.owner == owner) all_.erase(found);
  }

  /// Whoever owns it. False if no range begins there.
  bool remove(const std::byte* first) {
    const std::scoped_lock lock(mutex_);
    return all_.erase(address_of(first)) != 0;
  }

  /// A range that has some of these bytes, if any does.
  [[nodiscard]] AddressInfo find(std::span<const std::byte> range) const {
    const std::scoped_lock lock(mutex_);
    const auto found = overlapping(range);
    if (found == all_.end()) return {};
    return {kind_, pointer_to(found->first), found->second.bytes};
  }

  [[nodiscard]] bool has(const void* byte) const { return find({static_cast<const std::byte*>(byte), 1}).bytes != 0; }

 private:
  struct Entry {
    std::size_t bytes;
    Id owner;
  };
  using Map = std::map<Address, Entry>;

  [[nodiscard]] Map::const_iterator overlapping(std::span<const std::byte> range) const {
    const auto above = all_.lower_bound(address_of(range.data()) + range.size());
    if (above == all_.begin()) return all_.end();
    const auto below = std::prev(above);
    return below->first + below->second.bytes > address_of(range.data()) ? below : all_.end();
  }

  AddressKind kind_;
  mutable std::mutex mutex_;
  Map all_;
};

}  // namespace gpux::detail::remote::client
