// The bytes of one device that a client may name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote::server {

/// It has bytes, and its end can be computed.
constexpr bool is_sane(message::Range range) {
  return range.bytes != 0 && range.bytes <= largest_allocation && range.address < (Address{1} << 62U);
}

constexpr Address end_of(message::Range range) { return range.address + range.bytes; }

constexpr bool lies_in(message::Range part, message::Range whole) {
  return is_sane(part) && part.address >= whole.address && end_of(part) <= end_of(whole);
}

inline std::span<std::byte> span_of(message::Range range) { return {pointer_to(range.address), range.bytes}; }

/// Sane ranges that do not overlap, each with whatever its maker keeps for it.
class RangeSet {
 public:
  struct Entry {
    message::Range range;
    std::shared_ptr<void> owner{};
  };

  [[nodiscard]] std::size_t size() const { return all_.size(); }
  void add(Entry entry) { all_.emplace(entry.range.address, std::move(entry)); }

  /// Null unless one begins there.
  [[nodiscard]] const Entry* at(Address address) const {
    const auto found = all_.find(address);
    return found != all_.end() ? &found->second : nullptr;
  }

  [[nodiscard]] bool overlaps(message::Range range) const {
    const auto first = first_past(range.address);
    return first != all_.end() && first->first < end_of(range);
  }

  [[nodiscard]] bool has_in_one(message::Range range) const {
    const auto first = first_past(range.address);
    return first != all_.end() && lies_in(range, first->second.range);
  }

  /// Perhaps in several that adjoin.
  [[nodiscard]] bool has(message::Range range) const {
    if (!is_sane(range)) return false;
    Address covered = range.address;
    for (auto next = first_past(covered); next != all_.end() && next->first <= covered; ++next) {
      covered = end_of(next->second.range);
      if (covered >= end_of(range)) return true;
    }
    return false;
  }

  /// Gives those that overlap `range`.
  std::vector<Entry> remove(message::Range range) {
    std::vector<Entry> removed;
    for (auto next = first_past(range.address); next != all_.end() && next->first < end_of(range);) {
      removed.push_back(std::move(all_.extract(next++).mapped()));
    }
    return removed;
  }

 private:
  using Map = std::map<Address, Entry>;

  /// The first that ends after `address`.
  [[nodiscard]] Map::const_iterator first_past(Address address) const {
    const auto above = all_.upper_bound(address);
    if (above == all_.begin()) return above;
    return end_of(std::prev(above)->second.range) > address ? std::prev(above) : above;
  }

  Map all_;
};

/// What is released leaves it at once, and the device only when the work that was queued has finished.
struct Ledger {
  [[nodiscard]] Status check(message::Range range) const {
    if (keeps_bounds ? buffers.has_in_one(range) : memory.has(range)) return {};
    if (variables.has_in_one(range)) return {};
    return failure(Errc::out_of_range, "the ", counted(range.bytes, "byte"), " at ", range.address,
                   " lie in no buffer or variable of this client");
  }

  /// Whether the backend is told of buffers. A command must then stay within one.
  bool keeps_bounds = false;
  RangeSet memory{};
  RangeSet buffers{};
  RangeSet variables{};
  /// Changes whenever a range or an array goes.
  std::uint64_t epoch = 0;
};

}  // namespace gpux::detail::remote::server
