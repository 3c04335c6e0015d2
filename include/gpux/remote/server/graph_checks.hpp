// What a server checks of a client's graph as a whole: its order, and its memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/remote/server/ledger.hpp>
#include <gpux/remote/wire/graph_messages.hpp>

namespace gpux::detail::remote::server {

/// Whether bodies nest, and each step waits only for earlier ones of its own body.
inline Status check_structure(const std::vector<message::Step>& steps) {
  struct Body {
    std::size_t begin;
    std::size_t end;
  };
  std::vector<Body> open{{0, steps.size()}};
  std::vector<std::size_t> body_of(steps.size());
  std::vector<std::size_t> last_waiter(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    while (open.back().end == i) open.pop_back();
    body_of[i] = open.back().begin;
    for (const std::uint32_t earlier : steps[i].after) {
      if (earlier >= i || body_of[earlier] != body_of[i] || std::exchange(last_waiter[earlier], i) == i) {
        return failure(Errc::invalid_argument, "step ", i, " cannot wait for step ", earlier);
      }
    }
    const auto* condition = std::get_if<message::Condition>(&steps[i].work);
    const bool is_misplaced = condition != nullptr
                                  ? condition->length >= open.back().end - i || open.size() > deepest_nesting
                                  : open.size() > 1 && std::holds_alternative<message::Range>(steps[i].work);
    if (is_misplaced) return failure(Errc::invalid_argument, "step ", i, " does not fit the body that it is in");
    if (condition != nullptr) open.push_back({i + 1, i + 1 + condition->length});
  }
  return {};
}

/// The memory that a graph names.
class Footprint {
 public:
  explicit Footprint(const Ledger& ledger) : ledger_(ledger), epoch_(ledger.epoch) {}

  Status check(message::Range range) { return ledger_.check(ranges_.emplace_back(range)); }

  void add_array(const std::shared_ptr<void>& array) { arrays_.emplace_back(array); }

  /// Of a flag or a grid.
  Expected<std::span<const std::uint32_t>> words(message::Range range) {
    constexpr std::size_t word = sizeof(std::uint32_t);
    if ((range.address | range.bytes) % word != 0 || range.bytes > 3 * word) {
      return failure(Errc::invalid_argument, "a flag or a grid is up to three aligned words");
    }
    GPUX_TRY(check(range));
    return std::span(reinterpret_cast<const std::uint32_t*>(pointer_to(range.address)), range.bytes / word);
  }

  Status check_again() {
    if (epoch_ == ledger_.epoch) return {};
    for (const message::Range& range : ranges_) GPUX_TRY(ledger_.check(range));
    if (std::ranges::any_of(arrays_, [](const auto& array) { return array.expired(); })) {
      return failure(Errc::expired, "an array that the graph copies is gone");
    }
    epoch_ = ledger_.epoch;
    return {};
  }

 private:
  const Ledger& ledger_;
  std::uint64_t epoch_;
  std::vector<message::Range> ranges_;
  std::vector<std::weak_ptr<void>> arrays_;
};

}  // namespace gpux::detail::remote::server
