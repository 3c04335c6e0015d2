// How much one client may take of a server.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/memory/reserve.hpp>

namespace gpux::detail::remote {

struct SessionLimits {
  /// In bytes, of all the client's buffers, arrays and variables on all devices. Unset: what the devices have.
  std::optional<std::size_t> memory{};
};

namespace server {

inline constexpr std::size_t most_objects = std::size_t{1} << 20U;
inline constexpr std::size_t most_buffers = std::size_t{1} << 22U;
inline constexpr std::size_t most_streams = 4096;

/// What the smallest allocation counts as.
inline constexpr std::size_t least_memory_charge = 4096;

/// Something of which a client has only so much. Any thread may use it.
class Allowance {
 public:
  using Share = Reserve::Share;

  /// `unit` is like "bytes of device memory".
  Allowance(std::string_view unit, std::size_t limit) : unit_(unit) { reserve_.set_limit(limit); }

  [[nodiscard]] Reserve::Figures figures() const { return reserve_.figures(); }

  Expected<Share> take(std::size_t amount) {
    if (Expected<Share> share = reserve_.take(amount)) return share;
    const Reserve::Figures now = figures();
    return failure(Errc::out_of_memory, "the server's limit for a client is ", now.limit, ' ', unit_, ": this one has ",
                   now.bytes, " and asks for ", amount, " more");
  }

 private:
  std::string_view unit_;
  Reserve reserve_;
};

struct Allowances {
  explicit Allowances(const SessionLimits& limits)
      : memory("bytes of device memory", limits.memory.value_or(no_limit)) {}

  Allowance memory;
  Allowance addresses{"bytes of addresses", std::size_t{1} << 45U};
  Allowance code{"bytes of programs, graphs and textures", std::size_t{2} << 30U};
  Allowance streams{"streams", most_streams};
};

}  // namespace server
}  // namespace gpux::detail::remote
