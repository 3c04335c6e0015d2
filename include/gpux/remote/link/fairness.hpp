// Shares a server's scarce places among peers that have proved nothing, so that a flood pushes out only itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include <gpux/remote/link/resolve.hpp>

namespace gpux::detail::remote::network {

/// For each peer, how many of them all share its origin.
inline std::vector<int> crowding(std::span<const Tcp::endpoint> peers) {
  std::map<asio::ip::address, int> counts;
  for (const Tcp::endpoint& peer : peers) ++counts[origin_of(peer)];
  std::vector<int> result(peers.size());
  std::ranges::transform(peers, result.begin(), [&](const Tcp::endpoint& peer) { return counts[origin_of(peer)]; });
  return result;
}

/// Of peers that are listed oldest first: the oldest from the origin that has the most.
inline std::size_t first_to_drop(std::span<const Tcp::endpoint> peers) {
  const std::vector<int> crowds = crowding(peers);
  return static_cast<std::size_t>(std::ranges::max_element(crowds) - crowds.begin());
}

/// Likewise, the oldest from the origin that has the fewest.
inline std::size_t first_to_serve(std::span<const Tcp::endpoint> peers) {
  const std::vector<int> crowds = crowding(peers);
  return static_cast<std::size_t>(std::ranges::min_element(crowds) - crowds.begin());
}

/// The item that `choose` picks from those that are eligible, or null if none is. Each points to one with a `peer`.
template <class Pointer>
Pointer pick(const std::vector<Pointer>& items, std::size_t (*choose)(std::span<const Tcp::endpoint>),
             const auto& is_eligible) {
  std::vector<const Pointer*> eligible;
  std::vector<Tcp::endpoint> peers;
  for (const Pointer& item : items) {
    if (!is_eligible(*item)) continue;
    eligible.push_back(&item);
    peers.push_back(item->peer);
  }
  return peers.empty() ? nullptr : *eligible[choose(peers)];
}

}  // namespace gpux::detail::remote::network
