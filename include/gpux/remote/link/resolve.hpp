// From an address to endpoints, in a limited time, and what an endpoint says of a peer.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/link/address.hpp>
#include <gpux/remote/link/asio.hpp>

namespace gpux::detail::remote::network {

using Clock = std::chrono::steady_clock;
using Endpoints = std::vector<Tcp::endpoint>;

/// An IPv6 socket shows an IPv4 peer as `::ffff:1.2.3.4`.
inline asio::ip::address unmapped(const asio::ip::address& ip) {
  if (ip.is_v6() && ip.to_v6().is_v4_mapped()) return asio::ip::make_address_v4(asio::ip::v4_mapped, ip.to_v6());
  return ip;
}

inline bool is_loopback(const Tcp::endpoint& endpoint) { return unmapped(endpoint.address()).is_loopback(); }

inline Address address_of(const Tcp::endpoint& endpoint) {
  return {unmapped(endpoint.address()).to_string(), endpoint.port()};
}

/// What one party may be taken to own: an IPv4 address, or the first 64 bits of an IPv6 address.
inline asio::ip::address origin_of(const Tcp::endpoint& endpoint) {
  asio::ip::address ip = unmapped(endpoint.address());
  if (ip.is_v4()) return ip;
  asio::ip::address_v6::bytes_type bytes = ip.to_v6().to_bytes();
  std::fill(bytes.begin() + 8, bytes.end(), 0);
  return asio::ip::address_v6(bytes);
}

/// Takes as long as the system's resolver does, and starts no thread.
inline Expected<Endpoints> resolve(const Address& address) {
  asio::io_context context;
  AsioError error;
  const auto results =
      Tcp::resolver(context).resolve(address.host, concat(address.port), Tcp::resolver::numeric_service, error);
  if (error) return failure(Errc::disconnected, "cannot look up ", address.host, ": ", error.message());
  return Endpoints(results.begin(), results.end());
}

/// A look-up cannot be cancelled, and Asio's own would be waited for. One that is late is left to its thread.
inline Expected<Endpoints> resolve(const Address& address, Clock::time_point deadline) {
  AsioError is_name;
  const asio::ip::address ip = asio::ip::make_address(address.host, is_name);
  if (!is_name) return Endpoints{{ip, address.port}};

  struct Lookup {
    std::mutex mutex;
    std::condition_variable done;
    std::optional<Expected<Endpoints>> result;
  };
  const auto lookup = std::make_shared<Lookup>();
  std::thread thread([lookup, address] {
    Expected<Endpoints> result = resolve(address);
    const std::scoped_lock lock(lookup->mutex);
    lookup->result.emplace(std::move(result));
    lookup->done.notify_one();
  });
  std::unique_lock lock(lookup->mutex);
  if (!lookup->done.wait_until(lock, deadline, [&] { return lookup->result.has_value(); })) {
    thread.detach();
    return failure(Errc::disconnected, "cannot look up ", address.host, " in time");
  }
  thread.join();
  return std::move(*lookup->result);
}

}  // namespace gpux::detail::remote::network
