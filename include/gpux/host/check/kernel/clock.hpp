// A vector clock for millions of threads: a persistent tree over blocks, warps and lanes, whose parts are shared.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <gpux/host/ops/lane_set.hpp>

namespace gpux::detail::host::check {

/// A launch has one time, which moves on whenever threads synchronise.
using Time = std::uint32_t;

/// For each thread of a launch, the time before which all its accesses are known to have happened. A thread is named by
/// `block << 10 | thread`, and each level of the tree takes five of those bits. Copies are cheap.
class Clock {
 public:
  static constexpr unsigned level_bits = 5;

  friend bool operator==(const Clock&, const Clock&) = default;
  explicit operator bool() const { return node_ != nullptr; }

  /// `height` is the number of levels below the root, here and in `of`.
  [[nodiscard]] Time at(std::uint64_t thread, unsigned height) const {
    Time time = 0;
    for (const Node* node = node_.get(); node != nullptr; --height) {
      time = std::max(time, node->floor);
      if (height == 0) break;
      node = node->child(digit_of(thread, height));
    }
    return time;
  }

  /// Knows of the `children` of the node at `level` above `thread`: lanes of its warp at 1, warps of its block at 2.
  static Clock of(std::uint64_t thread, unsigned height, unsigned level, std::uint32_t children, Time time) {
    Clock clock(Node{.floor = time});
    if (children != ~0U)
      clock = Clock(Node{0, children, std::vector(static_cast<std::size_t>(std::popcount(children)), clock)});
    while (++level <= height) clock = Clock(Node{0, 1U << digit_of(thread, level), {clock}});
    return clock;
  }

  /// All that either knows. Takes time in proportion to where they differ, and is one of the two if it can be.
  friend Clock join(const Clock& a, const Clock& b) {
    if (!b || a == b) return a;
    if (!a) return b;
    Node joined{.floor = std::max(a.node_->floor, b.node_->floor)};
    for (const unsigned digit : ops::LaneSet{a.node_->present | b.node_->present}) {
      Clock child = join(a.node_->clock_of(digit), b.node_->clock_of(digit));
      if (child.node_->latest <= joined.floor) continue;
      joined.present |= 1U << digit;
      joined.children.push_back(std::move(child));
    }
    if (joined.is_like(*a.node_)) return a;
    return joined.is_like(*b.node_) ? b : Clock(std::move(joined));
  }

  Clock() = default;

 private:
  struct Node {
    Time floor = 0;  ///< Holds for all the threads below.
    std::uint32_t present = 0;
    std::vector<Clock> children{};  ///< One for each bit of `present`.
    Time latest = 0;                ///< Of all the floors from here down.

    [[nodiscard]] const Clock& clock_of(unsigned digit) const {
      static const Clock none;
      if ((present >> digit & 1) == 0) return none;
      return children[static_cast<std::size_t>(std::popcount(present & ((1U << digit) - 1)))];
    }
    [[nodiscard]] const Node* child(unsigned digit) const { return clock_of(digit).node_.get(); }
    [[nodiscard]] bool is_like(const Node& other) const {
      return floor == other.floor && present == other.present && children == other.children;
    }
  };

  explicit Clock(Node node) {
    node.latest = node.floor;
    for (const Clock& child : node.children) node.latest = std::max(node.latest, child.node_->latest);
    node_ = std::make_shared<const Node>(std::move(node));
  }

  static unsigned digit_of(std::uint64_t thread, unsigned level) {
    return static_cast<unsigned>(thread >> (level_bits * (level - 1)) & 31);
  }

  std::shared_ptr<const Node> node_;
};

}  // namespace gpux::detail::host::check
