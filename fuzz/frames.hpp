// What the fuzzer of frames and the maker of its seeds agree on.
//
// An input is one byte, odd for a device that checks, and then frames. Addresses differ from run to run, so an input
// has stand-ins for them: a mark in the top 16 bits, the number of an answer that gave a range in the next 8, and an
// offset into that range below.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include <gpux/host.hpp>
#include <gpux/remote/server/limits.hpp>
#include <gpux/remote/wire/mail.hpp>

namespace gpux::detail::remote::fuzz {

inline const SessionLimits session_limits{.memory = std::size_t{16} << 20U};

inline Host::Options host_options(bool check) {
  return {.devices = 2,
          .threads = 1,
          .engine = HostEngine::interpreter,
          .check = check,
          .time_limit = std::chrono::milliseconds(50),
          .on_print = [](std::string_view) {}};
}

/// Any thread may use it.
class Relocator {
 public:
  /// Is shown what the server sends. An answer ends the frame that it is in.
  void watch(Bytes sent) {
    using Answer = message::Answer<message::Range>;
    const Letter model = letter_of(Answer{});
    if (sent.size() < model.size()) return;
    const Bytes letter = sent.last(model.size());
    const Bytes numbers = letter.last(sizeof(message::Range));
    if (!std::equal(letter.begin(), numbers.begin(), model.begin())) return;
    message::Range range;
    Decoder{numbers}(range.address, range.bytes);
    const std::scoped_lock lock(mutex_);
    if (range.address > offset_mask) ranges_.push_back(range);  // Else it is an amount of memory.
  }

  void hide_addresses(std::span<std::byte> frame) const {
    rewrite(frame, [this](std::uint64_t word) {
      for (std::size_t i = ranges_.size(); i-- > 0;) {
        const std::uint64_t offset = word - ranges_[i].address;
        if (offset < ranges_[i].bytes) return (mark << mark_shift) | (i << number_shift) | offset;
      }
      return word;
    });
  }

  void restore_addresses(std::span<std::byte> frame) const {
    rewrite(frame, [this](std::uint64_t word) {
      if (word >> mark_shift != mark || ranges_.empty()) return word;
      return ranges_[static_cast<std::uint8_t>(word >> number_shift) % ranges_.size()].address + (word & offset_mask);
    });
  }

 private:
  static constexpr std::uint64_t mark = 0xADD5;
  static constexpr unsigned mark_shift = 48;
  static constexpr unsigned number_shift = 40;
  static constexpr std::uint64_t offset_mask = (std::uint64_t{1} << number_shift) - 1;

  void rewrite(std::span<std::byte> frame, auto replace) const {
    const std::scoped_lock lock(mutex_);
    for (std::uint64_t word = 0; frame.size() >= sizeof word;) {
      std::memcpy(&word, frame.data(), sizeof word);
      const std::uint64_t replaced = replace(word);
      std::memcpy(frame.data(), &replaced, sizeof word);
      frame = frame.subspan(replaced != word ? sizeof word : 1);
    }
  }

  mutable std::mutex mutex_;
  std::vector<message::Range> ranges_;
};

}  // namespace gpux::detail::remote::fuzz
