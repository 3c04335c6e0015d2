// The remote backend's platform: the devices of all its servers, in the order of their list.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/printer.hpp>
#include <gpux/remote/client/device.hpp>
#include <gpux/remote/client/peer.hpp>
#include <gpux/remote/link/connect.hpp>
#include <gpux/remote/options.hpp>

namespace gpux::detail::remote::client {

class Platform {
 public:
  static Expected<Platform> open(const RemoteOptions& options) {
    const Forks::Delay delay = Forks::delay();  // The resolver and OpenSSL have locks for the whole process.
    GPUX_TRY(auto channels, open_channels(options.connection));
    return over(std::move(channels), options);
  }

  /// Each channel leads to a session.
  static Expected<Platform> over(std::vector<std::unique_ptr<Channel>> channels, const RemoteOptions& options) {
    const Printer print(options.on_print);
    Platform platform;
    for (std::unique_ptr<Channel>& channel : channels) {
      GPUX_TRY(const auto peer, Peer::start(std::move(channel), print));
      const auto welcome = peer->ask(message::Hello{protocol_revision});
      if (!welcome) return in_context(welcome.error(), "open: ", peer->name());
      for (int ordinal = 0; ordinal < welcome->devices; ++ordinal) platform.devices_.push_back({peer, ordinal});
    }
    return platform;
  }

  [[nodiscard]] int device_count() const { return static_cast<int>(devices_.size()); }

  [[nodiscard]] Expected<Device> open_device(int ordinal, std::shared_ptr<ErrorLog> errors) const {
    const Served& served = devices_[static_cast<std::size_t>(ordinal)];
    return Device::open(served.peer, served.ordinal, std::move(errors));
  }

 private:
  struct Served {
    std::shared_ptr<Peer> peer;
    int ordinal;
  };

  std::vector<Served> devices_;
};

}  // namespace gpux::detail::remote::client
