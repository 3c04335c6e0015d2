// A connection's stream of bytes: its socket, and TLS over that once it has been started.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <type_traits>

#include <gpux/core/expected.hpp>
#include <gpux/remote/link/socket.hpp>
#include <gpux/remote/link/tls.hpp>

namespace gpux::detail::remote::network {

struct Transport {
  Status write(std::span<const Bytes> pieces) { return tls ? tls->write(pieces) : socket.write(pieces); }

  Expected<std::size_t> read_some(std::span<std::byte> into) {
    return tls ? tls->read_some(into) : socket.read_some(into);
  }

  template <class T>
    requires std::has_unique_object_representations_v<T>
  Status put(const T& value) {
    return write(std::array<Bytes, 1>{std::as_bytes(std::span(&value, 1))});
  }

  /// Reads no byte past the value: what follows may belong to TLS.
  template <class T>
    requires std::has_unique_object_representations_v<T>
  Status get(T& value) {
    for (std::span<std::byte> rest = std::as_writable_bytes(std::span(&value, 1)); !rest.empty();) {
      GPUX_TRY(const std::size_t count, read_some(rest));
      rest = rest.subspan(count);
    }
    return {};
  }

  Socket socket;
  std::optional<Tls> tls;
};

}  // namespace gpux::detail::remote::network
