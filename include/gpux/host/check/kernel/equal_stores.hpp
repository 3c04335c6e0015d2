// Which warps have stored the same value in a word of shared memory: a reader needs to follow only one of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <gpux/host/check/kernel/history.hpp>
#include <gpux/host/check/kernel/ordering.hpp>

namespace gpux::detail::host::check {

class EqualStores {
 public:
  explicit EqualStores(const BlockOrdering& ordering) : ordering_(ordering) {}

  /// `thread` has stored what `first` did, and nothing orders the two.
  void add(std::size_t word, Record first, unsigned thread) {
    if (word >= words_.size()) words_.resize(2 * word + 1);
    Writers& writers = words_[word];
    if (!is_current(writers)) writers.warps = 0;
    writers.time = ordering_.now();
    writers.warps |= 1U << first.thread() / ops::warp_size | 1U << thread / ops::warp_size;
  }

  /// Whether the reader is of one of their warps, or has heard from one since the first store.
  [[nodiscard]] bool one_precedes(std::size_t word, Record first, unsigned reader) const {
    if (word >= words_.size() || !is_current(words_[word])) return false;
    if ((words_[word].warps >> reader / ops::warp_size & 1) != 0) return true;
    for (const unsigned warp : ops::LaneSet{words_[word].warps}) {
      for (unsigned lane = 0; lane < ops::warp_size; ++lane) {
        if (ordering_.precedes(first.time(), warp * ops::warp_size + lane, reader)) return true;
      }
    }
    return false;
  }

 private:
  struct Writers {
    Time time = 0;
    std::uint32_t warps = 0;
  };

  [[nodiscard]] bool is_current(const Writers& writers) const { return writers.time >= ordering_.last_agreement(); }

  const BlockOrdering& ordering_;
  std::vector<Writers> words_;
};

}  // namespace gpux::detail::host::check
