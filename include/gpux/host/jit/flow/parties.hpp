// Follows which lanes are sure to be together, as branches part them and joins bring them back.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <gpux/host/jit/ir/value.hpp>

namespace gpux::detail::host::jit {

/// Some of a gang's lanes, on their way. Of the edges that carry one party, at most one is taken.
struct Party {
  std::uint32_t id = 0;
  ir::Value mask{};
  bool is_whole = true;  ///< Whether these are all of the gang's lanes that have not exited.
};

enum class Loss : std::uint8_t { none, exited, parked };

/// Parties form a tree: each but the first is a part of another.
class Parties {
 public:
  /// Gives the number of the split.
  std::uint32_t split(const Party& party, Loss loss = Loss::none) {
    splits_.push_back({party, loss});
    return static_cast<std::uint32_t>(splits_.size() - 1);
  }

  Party part_of(std::uint32_t split, const ir::Value& mask) {
    origins_.push_back(split);
    return {static_cast<std::uint32_t>(origins_.size() - 1), mask, false};
  }

  /// Lanes of the party will come to no join.
  void lose(std::uint32_t party, Loss loss) {
    losses_.push_back(loss);
    for (; party != 0; party = parent(party))
      splits_[origins_[party]].loss = std::max(splits_[origins_[party]].loss, loss);
  }

  [[nodiscard]] std::size_t loss_count() const { return losses_.size(); }

  /// The worst since there were `count`.
  [[nodiscard]] Loss loss_since(std::size_t count) const {
    return count < losses_.size() ? std::ranges::max(std::span(losses_).subspan(count)) : Loss::none;
  }

  /// The party that `arriving` make up, while `others` are elsewhere. It is no larger than `limit`.
  std::uint32_t union_of(std::span<const std::uint32_t> arriving, std::span<const std::uint32_t> others,
                         std::uint32_t limit) {
    const auto is_scattered = [&](std::uint32_t whole) {
      return std::ranges::any_of(others, [&](std::uint32_t part) { return part != whole && is_within(part, whole); });
    };
    std::uint32_t whole = arriving.front();
    for (const std::uint32_t part : arriving) {
      while (!is_within(part, whole)) whole = parent(whole);
    }
    if (std::ranges::count(arriving, whole) != std::ssize(arriving) && is_scattered(whole))
      return regroup(arriving, whole);
    while (whole != limit && whole != 0 && !is_scattered(parent(whole))) whole = parent(whole);
    return whole;
  }

  /// What `whole` was when it split on the way to `part`, as far as that is still true. Its mask may be missing.
  [[nodiscard]] Party restored(const Party& part, std::uint32_t whole) const {
    if (part.id == whole) return part;
    if (!is_within(part.id, whole)) return {whole, {}, false};
    const Split& split = splits_[split_below(whole, part.id)];
    return {whole, split.loss == Loss::none ? split.party.mask : ir::Value{},
            split.party.is_whole && split.loss != Loss::parked};
  }

 private:
  struct Split {
    Party party;
    Loss loss;
  };

  [[nodiscard]] std::uint32_t parent(std::uint32_t party) const { return splits_[origins_[party]].party.id; }

  [[nodiscard]] bool is_within(std::uint32_t part, std::uint32_t whole) const {
    while (part > whole) part = parent(part);
    return part == whole;
  }

  [[nodiscard]] std::uint32_t split_below(std::uint32_t whole, std::uint32_t part) const {
    while (parent(part) != whole) part = parent(part);
    return origins_[part];
  }

  std::uint32_t split_that_covers(std::span<const std::uint32_t> parts, std::uint32_t whole) {
    const bool has_whole = std::ranges::count(parts, whole) > 0;
    const auto has_same_split = [&](std::uint32_t part) {
      return split_below(whole, part) == split_below(whole, parts[0]);
    };
    if (!has_whole && std::ranges::all_of(parts, has_same_split)) return split_below(whole, parts[0]);
    return split({whole, {}, false}, Loss::parked);
  }

  /// A new part of `whole`. The splits that its lanes came through, but that it is not under, no longer see them.
  std::uint32_t regroup(std::span<const std::uint32_t> parts, std::uint32_t whole) {
    const std::uint32_t origin = split_that_covers(parts, whole);
    for (std::uint32_t part : parts) {
      for (; part != whole; part = parent(part)) {
        if (origins_[part] != origin) splits_[origins_[part]].loss = Loss::parked;
      }
    }
    return part_of(origin, {}).id;
  }

  std::vector<Split> splits_;
  std::vector<std::uint32_t> origins_{0};  // The split that each party came from.
  std::vector<Loss> losses_;
};

}  // namespace gpux::detail::host::jit
