// Addresses as users write them: HOST:PORT, and lists of those.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/trimmed.hpp>

namespace gpux::detail::remote::network {

inline constexpr std::uint16_t default_port = 7470;

struct Address {
  std::string host = "127.0.0.1";  ///< A name or an IP address, without brackets.
  std::uint16_t port = default_port;

  bool operator==(const Address&) const = default;
};

inline std::string to_string(const Address& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  return is_ipv6 ? concat('[', address.host, "]:", address.port) : concat(address.host, ':', address.port);
}

inline bool is_host_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || std::string_view(".-_:%").find(character) != std::string_view::npos;
}

/// `HOST`, `HOST:PORT`, `:PORT`, `[IPV6]:PORT` or `IPV6`. What is left out keeps its default.
inline Expected<Address> parse_address(std::string_view text) {
  text = trimmed(text);
  const auto refusal = [&](std::string_view why) {
    return failure(Errc::invalid_argument, "'", text, "' is no address: ", why,
                   "; write HOST:PORT, like gpu.example:7470 or [::1]:7470");
  };
  if (text.empty()) return refusal("it is empty");

  std::string_view host = text;
  std::string_view rest;
  if (text.starts_with('[')) {
    const std::size_t end = text.find(']');
    if (end == std::string_view::npos || end == 1) return refusal("its brackets hold no host");
    host = text.substr(1, end - 1);
    rest = text.substr(end + 1);
  } else if (std::ranges::count(text, ':') == 1) {
    host = text.substr(0, text.find(':'));
    rest = text.substr(host.size());
  }
  // A resolver would take a lone port for an IPv4 address.
  const bool is_number = !host.empty() && host.find_first_not_of("0123456789") == std::string_view::npos;
  if (is_number || !std::ranges::all_of(host, is_host_character)) return refusal("its host is no name or IP address");

  Address address;
  if (!host.empty()) address.host = host;
  if (rest.empty()) return address;
  const char* const last = rest.data() + rest.size();
  const auto [end, error] = std::from_chars(rest.data() + 1, last, address.port);
  if (rest[0] != ':' || error != std::errc{} || end != last) return refusal("its port is no number up to 65535");
  return address;
}

/// Addresses with commas between them.
inline Expected<std::vector<Address>> parse_addresses(std::string_view text) {
  std::vector<Address> addresses;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::string_view entry = trimmed(text.substr(start, end - start));
    start = end + 1;
    if (entry.empty()) continue;
    GPUX_TRY(Address address, parse_address(entry));
    addresses.push_back(std::move(address));
  }
  if (addresses.empty()) return failure(Errc::invalid_argument, "'", text, "' names no server; write HOST:PORT");
  return addresses;
}

}  // namespace gpux::detail::remote::network
