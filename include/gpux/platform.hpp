// An open backend: where a program gets its devices.
#pragma once

#include <concepts>
#include <memory>
#include <utility>

#include <gpux/core/backend.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/device.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/platform_state.hpp>

namespace gpux {

/// A cheap handle that any thread may use. Its devices keep it open.
template <class B>
class Platform {
  static_assert(Backend<B>, "include the backend's header: <gpux/host.hpp>, <gpux/cuda.hpp> or <gpux/gpux.hpp>");

 public:
  Platform() = default;

  /// `Errc::no_driver` says that this machine cannot run the backend.
  [[nodiscard]] static Expected<Platform> open(const typename B::Options& options = {}) {
    GPUX_TRY(detail::refuse_in_callback("open"));
    GPUX_TRY(auto state, detail::PlatformState<B>::open(options));
    return Platform(std::move(state));
  }

  [[nodiscard]] int device_count() const noexcept { return state_ ? state_->device_count() : 0; }

  /// The same ordinal always gives the same device.
  template <std::integral Ordinal>
  [[nodiscard]] Expected<Device<B>> device(Ordinal ordinal) const {
    if (!state_) return detail::empty_object("device", "platform");
    GPUX_TRY(detail::refuse_in_callback("device"));
    if (std::cmp_less(+ordinal, 0) || std::cmp_greater_equal(+ordinal, device_count())) {
      return detail::failure(Errc::out_of_range, "there is no device ", +ordinal, ": the ", B::name, " platform has ",
                             device_count(), ", numbered from 0");
    }
    GPUX_TRY(auto owner, state_->device(static_cast<int>(ordinal)));
    return detail::Access::make<Device<B>>(std::move(owner));
  }

  friend bool operator==(const Platform&, const Platform&) = default;

 private:
  explicit Platform(std::shared_ptr<detail::PlatformState<B>> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::PlatformState<B>> state_;
};

}  // namespace gpux
