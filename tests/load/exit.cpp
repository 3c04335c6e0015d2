// A process may end at any time, whatever lives and whatever is in flight.
#include <atomic>
#include <cstdlib>
#include <optional>
#include <thread>

#include <doctest/doctest.h>
#include <unistd.h>

#include "load/everything.hpp"
#include "support/own_process.hpp"

namespace gpux::test {
namespace {

using load::Everything;

std::atomic<int> callbacks_due = 0;

[[noreturn]] void leave() { std::exit(0); }  // NOLINT(concurrency-mt-unsafe)

DefaultBackend::Options with_every_thread() {
  DefaultBackend::Options options;
  options.profile = true;
  options.on_unobserved_error = [](const Error&) { std::abort(); };
  return options;
}

/// They are older than the driver and libLLVM, and so are destroyed after those have cleaned up.
Everything& make_old_statics() {
  static std::optional<Everything> everything;
  return everything.emplace(callbacks_due, with_every_thread());
}

TEST_CASE("static objects that go at exit let their work finish") {
  if (ran_in_own_process()) return;
  Platform<>::open().value().device(0).value();
  REQUIRE(std::atexit([] { _exit(callbacks_due); }) == 0);
  static const Everything everything(callbacks_due, with_every_thread());
  leave();
}

TEST_CASE("static objects may be older than what the library has loaded") {
  if (ran_in_own_process()) return;
  make_old_statics();
  leave();
}

TEST_CASE("another thread may exit with static objects") {
  if (ran_in_own_process()) return;
  make_old_statics();
  std::thread(leave).join();
}

TEST_CASE("a callback may exit with static objects") {
  if (ran_in_own_process()) return;
  // Its thread drops them, so this one must be done with them by then.
  static std::atomic<bool> is_given = false;
  const auto leave_later = [](const Status&) {
    is_given.wait(false);
    leave();
  };
  make_old_statics().stream.add_callback(leave_later).value();
  is_given = true;
  is_given.notify_one();
  while (true) pause();
}

TEST_CASE("a process may exit with objects that are never destroyed") {
  if (ran_in_own_process()) return;
  const Everything everything(callbacks_due, with_every_thread());
  leave();
}

}  // namespace
}  // namespace gpux::test
