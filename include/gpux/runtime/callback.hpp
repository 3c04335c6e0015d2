// Turns a user's callback into a command that can do a backend no harm.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <gpux/core/callback_scope.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/memory/queued_callbacks.hpp>

namespace gpux::detail {

template <class B, class Callback>
command::Callback make_callback(Callback callback, std::shared_ptr<ErrorLog> errors) {
  auto ticket = B::release_waits ? QueuedCallbacks::enter() : QueuedCallbacks::Ticket();
  return {[held = std::optional<Callback>(std::move(callback)), errors = std::move(errors),
           ticket = std::move(ticket)](const Status& status) mutable {
    const CallbackScope scope;
    const Status result = guard(Errc::callback_failed, "a stream's callback threw", [&] { return (*held)(status); });
    const bool is_passed_on = !result && !status && result.error() == status.error();
    if (!result && !is_passed_on) errors->report(result.error());
    held.reset();  // What it captured must go inside the scope too.
  }};
}

}  // namespace gpux::detail
