// The commonest accesses by far, checked in a few instructions: plain ones, to defined words that nobody contends for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <gpux/host/check/kernel/block_shadow.hpp>
#include <gpux/host/check/kernel/races.hpp>

namespace gpux::detail::host::check {

/// Serves one step's accesses to one window. What it declines, the checkers must be shown in full.
class QuickAccess {
 public:
  /// Declines all.
  QuickAccess() = default;

  /// `touch` is an earlier access of the step, through `window`.
  QuickAccess(const BlockOrdering& ordering, const RaceChecker::Origin& origin, const Window& window,
              const Touch& touch) {
    const std::uint64_t within = touch.access.address - window.begin;
    const bool is_plain = origin.kind == Kind::read || origin.kind == Kind::write;
    if (!is_plain || touch.history == nullptr || (touch.offset - touch.access.address) % 4 != 0) return;
    begin_ = window.begin;
    starts_ = window.size - touch.access.size + 1;
    size_ = touch.access.size;
    bytes_ = touch.bytes - within;
    defined_ = touch.defined != nullptr ? touch.defined - within : nullptr;
    history_ = touch.history;
    offset_ = touch.offset - within;
    footprint_ = origin.footprint;
    site_ = origin.site;
    now_ = ordering.now();
    turn_ = ordering.turn();
    floor_ = ordering.floor();
  }

  [[gnu::always_inline]] bool load(unsigned thread, std::uint64_t address) {
    const std::uint64_t within = address - begin_;
    if (within >= starts_ || (address & (size_ - 1)) != 0) return false;
    const unsigned bytes = size_ >= 4 ? 15 : ((1U << size_) - 1) << address % 4;
    for (std::uint64_t at = within; at < within + size_; at += 4) {
      if (!is_defined(at)) return false;
      auto& [first, second, third] = cell_at(at, bytes);
      const Record access(now_, thread, site_, Kind::read, bytes);
      if (second.kind() != Kind::read || third.kind() != Kind::read) return false;
      if (first.kind() >= Kind::strong_write && !is_settled(first, thread)) return false;
      Record& reader = is_settled(second, thread) ? second : third;
      Record& place = first.bytes() == 0 ? first : reader;
      place.differs_only_in_bytes(access) ? place.add_bytes(bytes) : static_cast<void>(place = access);
    }
    return true;
  }

  /// Of a single word. It also stores.
  [[gnu::always_inline]] bool store(unsigned thread, std::uint64_t address, std::uint32_t value) {
    const std::uint64_t at = address - begin_;
    if (at >= starts_ || size_ != 4 || address % 4 != 0) return false;
    Cell& cell = cell_at(at, 15);
    if (!is_settled(cell[0], thread) || !is_settled(cell[1], thread) || !is_settled(cell[2], thread)) return false;
    if (std::memcmp(bytes_ + at, &value, 4) == 0 && (defined_ == nullptr || word_at(defined_ + at) != 0)) {
      if (cell[0].bytes() != 0 || !is_defined(at)) return false;
      cell[0] = Record(now_, thread, site_, Kind::silent_write, 15);
      return true;
    }
    cell = {Record(now_, thread, site_, Kind::write, 15), Record{}, Record{}};
    std::memcpy(bytes_ + at, &value, 4);
    if (defined_ != nullptr) std::memset(defined_ + at, 0xFF, 4);
    return true;
  }

 private:
  [[gnu::always_inline]] static std::uint32_t word_at(const std::uint8_t* bytes) {
    std::uint32_t word = 0;
    std::memcpy(&word, bytes, 4);
    return word;
  }

  [[nodiscard, gnu::always_inline]] bool is_defined(std::uint64_t at) const {
    if (defined_ == nullptr) return true;
    return size_ >= 4 ? word_at(defined_ + at) == ~0U : (defined_[at] & defined_[at + size_ - 1]) == 0xFF;
  }

  /// Whether the record is empty, or plainly happened before what `thread` does now.
  [[nodiscard, gnu::always_inline]] bool is_settled(Record record, unsigned thread) const {
    return record.bytes() == 0 || (record.time() >= turn_ && (record.time() < floor_ || record.thread() == thread));
  }

  /// Also notes that these bytes of the word are touched.
  [[gnu::always_inline]] Cell& cell_at(std::uint64_t at, unsigned bytes) {
    const std::uint64_t offset = offset_ + at;
    if (offset / Page::bytes != page_number_) {
      page_number_ = offset / Page::bytes;
      page_ = &history_->page_at(offset);
    }
    return page_->touch(offset, bytes, footprint_);
  }

  std::uint64_t begin_ = 0;
  std::uint64_t starts_ = 0;  // How many addresses from `begin_` on can start an access.
  std::uint64_t size_ = 1;
  std::byte* bytes_ = nullptr;
  std::uint8_t* defined_ = nullptr;
  History* history_ = nullptr;
  std::uint64_t offset_ = 0;
  std::size_t footprint_ = 0;
  std::uint32_t site_ = 0;
  Time now_ = 0;
  Time turn_ = 0;
  Time floor_ = 0;
  std::uint64_t page_number_ = ~std::uint64_t{0};
  Page* page_ = nullptr;
};

}  // namespace gpux::detail::host::check
