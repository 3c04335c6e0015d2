// Turns a user's callback into a command that can do a backend no harm.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/memory/queued_callbacks.hpp>

namespace gpux::detail {

template <class Callback>
void run_callback(Callback& callback, const Status& status, ErrorLog& errors) {
  const Status result = guard(Errc::callback_failed, "a stream's callback threw", [&] { return callback(status); });
  const bool is_passed_on = !result && !status && result.error() == status.error();
  if (!result && !is_passed_on) errors.report(result.error());
}

template <class B, class Callback>
command::Callback make_callback(Callback callback, std::shared_ptr<ErrorLog> errors) {
  auto ticket = Parts<B>::release_waits ? QueuedCallbacks::enter() : QueuedCallbacks::Ticket();
  return {[held = std::optional<Callback>(std::move(callback)), errors = std::move(errors),
           ticket = std::move(ticket)](const Status& status) mutable {
    const CallbackScope scope;
    run_callback(*held, status, *errors);
    held.reset();  // What it captured must go inside the scope too.
  }};
}

/// For a graph, whose clones and instances share it and may run at once.
template <class Callback>
std::shared_ptr<UniqueFunction<>> make_repeatable(Callback callback, std::shared_ptr<ErrorLog> errors) {
  return make_keeper(UniqueFunction<>(
      [held = std::move(callback), errors = std::move(errors), mutex = std::make_unique<std::mutex>()]() mutable {
        const std::scoped_lock lock(*mutex);
        const CallbackScope scope;
        run_callback(held, Status(), *errors);
      }));
}

}  // namespace gpux::detail
