// Gives arbitrary frames to a server's session over the host backend, which must neither crash, hang nor leak.
#include "frames.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/host.hpp>
#include <gpux/remote/server/session.hpp>

namespace gpux::detail::remote::fuzz {
namespace {

/// A client may keep a device busy for ever, and here that would only stop the search: so no graph loops.
struct Finite : Host, Parts<Host> {
  struct Device : Parts<Host>::Device {
    explicit Device(Parts<Host>::Device&& device) : Parts<Host>::Device(std::move(device)) {}

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): dispatch is static
    static Expected<Graph> instantiate(PlanOf<Host> plan) {
      for (auto& step : plan.steps) {
        if (auto* condition = std::get_if<step::Condition>(&step.work)) condition->repeats = false;
      }
      return Parts<Host>::Device::instantiate(plan);
    }
  };

  struct Platform {
    static Expected<Platform> open(const Options& options) {
      GPUX_TRY(auto opened, Parts<Host>::Platform::open(options));
      return Platform{std::move(opened)};
    }

    [[nodiscard]] int device_count() const { return host.device_count(); }

    [[nodiscard]] Expected<Device> open_device(int ordinal, const std::shared_ptr<ErrorLog>& errors) const {
      GPUX_TRY(auto device, host.open_device(ordinal, errors));
      return Device(std::move(device));
    }

    Parts<Host>::Platform host;
  };
};

/// Gives one frame at a time, so that each has the addresses from the answers to those before it.
class Script final : public Channel {
 public:
  explicit Script(Bytes input)
      : Channel("the fuzzer", smallest_frame_limit), input_(input.begin(), input.end()), rest_(input_) {}

 private:
  Status write(std::span<const Bytes> pieces) override {
    for (const Bytes piece : pieces) relocator_.watch(piece);
    return {};
  }

  Expected<std::size_t> read_some(std::span<std::byte> into) override {
    if (frame_.empty()) {
      if (rest_.empty()) return Error(Errc::disconnected, "the input has ended");
      std::uint32_t size = 0;
      Decoder{rest_}(size);
      frame_ = rest_.first(std::min(rest_.size(), sizeof size + size));
      rest_ = rest_.subspan(frame_.size());
      relocator_.restore_addresses(frame_);
    }
    const std::size_t count = std::min(into.size(), frame_.size());
    std::ranges::copy(frame_.first(count), into.begin());
    frame_ = frame_.subspan(count);
    return count;
  }

  void interrupt() override {}

  std::vector<std::byte> input_;
  std::span<std::byte> rest_;
  std::span<std::byte> frame_;
  Relocator relocator_;
};

void serve(Bytes input) {
  if (input.empty()) return;
  Script script(input.subspan(1));
  const bool check = static_cast<int>(input.front()) % 2 != 0;
  static_cast<void>(server::Session<Finite>(script, host_options(check), session_limits).run());
}

}  // namespace
}  // namespace gpux::detail::remote::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gpux::detail::remote::fuzz::serve(std::as_bytes(std::span(data, size)));
  return 0;
}
