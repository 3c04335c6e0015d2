// What all the objects of one device share.
#pragma once

#include <atomic>
#include <memory>
#include <string_view>
#include <utility>

#include <gpux/core/callback_scope.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fail_at.hpp>
#include <gpux/core/message.hpp>
#include <gpux/memory/reaper.hpp>
#include <gpux/memory/staging.hpp>
#include <gpux/memory/timelines.hpp>
#include <gpux/runtime/hooks.hpp>

namespace gpux::detail {

/// Users' objects hold it through a `DeviceOwner`; queued work and pending releases never do.
template <class B>
struct DeviceState {
  DeviceState(int its_ordinal, std::shared_ptr<ErrorLog> its_errors, typename B::Device its_backend,
              const FailAt& fail_at)
      : ordinal(its_ordinal),
        errors(std::move(its_errors)),
        backend(std::move(its_backend)),
        info(backend.info()),
        tripwires(fail_at) {}

  /// The check before any call that asks the device for something new.
  [[nodiscard]] Status admit(std::string_view operation) const {
    GPUX_TRY(refuse_in_callback(operation));
    return errors->known_fault();
  }

  /// Hands a backend's result to the user.
  template <class T>
  [[nodiscard]] Expected<T> answer(std::string_view operation, Expected<T> result) const {
    if (!result.has_error()) [[likely]]
      return result;
    errors->returned(result.error());
    return in_context(result.error(), operation);
  }

  /// Waits for all streams, and makes the releases that they held up.
  [[nodiscard]] Status finish_work() {
    Status status = timelines.frontier().wait();
    reaper.collect();
    return status ? seen_done(backend) : std::move(status);
  }

  const int ordinal;
  const std::shared_ptr<ErrorLog> errors;
  typename B::Device backend;
  const DeviceInfo info;
  Tripwires tripwires;
  std::atomic<int> dying_registrations = 0;  ///< Dropped, and not yet released.
  Staging<B> staging{backend};
  Timelines<B> timelines;
  Reaper<B> reaper{timelines, *errors};
};

/// When the last of a device's goes, the device finishes its work and reports a fault that nobody has seen.
template <class B>
using DeviceOwner = std::shared_ptr<DeviceState<B>>;

}  // namespace gpux::detail
