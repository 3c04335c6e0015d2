// What a forked child may do, on every backend, and that its parent is none the worse.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string_view>
#include <thread>

#include <doctest/doctest.h>
#include <unistd.h>

#include "load/everything.hpp"
#include "load/forked.hpp"
#include "load/round.hpp"
#include "support/fails.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

using load::Everything;
using load::ran_in_forking_process;
using load::status_of_child;

std::atomic<int> callbacks_due = 0;

bool finishes_its_work(Everything& all) {
  return all.future.get().value() == Everything::result() && all.device.sync() &&
         std::ranges::equal(all.ordinary, Everything::result());
}

bool refuses_every_call(Everything& all) {
  const auto are_refused = [](const auto&... results) {
    return (fails(results, Errc::not_permitted, "forked") && ...);
  };
  return are_refused(all.platform.device(0), all.device.sync(), all.device.memory(), all.device.create_stream(),
                     all.pool.trim(), all.program.kernel("stir"), all.stir.occupancy(32), all.stream.sync(),
                     all.stream.is_done(), all.stream.launch(all.stir, {}, all.buffer, 0U, 0U),
                     all.stream.launch(all.runnable), all.stream.download(all.buffer), allocate<int>(all.stream, 1),
                     all.event.sync(), all.event.is_done(), all.scope.end(), all.scope.elapsed(),
                     all.graph.instantiate(), all.future.get()) &&
         all.pool.usage() == PoolUsage() && all.graph.nodes().empty();
}

/// CUDA's driver serves no child of a process that it has served.
bool may_start_afresh() {
  if (std::string_view(DefaultBackend::name) == "cuda") return fails(Platform<>::open(), Errc::no_driver);
  Everything own(callbacks_due);
  return finishes_its_work(own);
}

TEST_CASE("a child is refused the objects of its parent and may drop them") {
  if (ran_in_forking_process()) return;
  static std::optional<Everything> all;
  all.emplace(callbacks_due);
  Gate gate(all->other);
  CHECK(status_of_child([] { return true; }) == 0);
  CHECK(status_of_child([] { return refuses_every_call(*all); }) == 0);
  CHECK(status_of_child([] { return execlp("true", "true", nullptr) == 0; }) == 0);
  const auto replace = [] {
    all.reset();
    return may_start_afresh();
  };
  CHECK(status_of_child(replace) == 0);
  CHECK(status_of_child([&] { return status_of_child(replace) == 0; }) == 0);
  gate.open();
  CHECK(finishes_its_work(*all));
  CHECK(callbacks_due == 0);
}

TEST_CASE("a child may drop the buffer that is the last owner of its device") {
  if (ran_in_forking_process()) return;
  auto buffer = Everything(callbacks_due).buffer;
  CHECK(status_of_child([&] { return (buffer = {}).empty(); }) == 0);
}

TEST_CASE("a process may fork while its other threads make random calls") {
  if (ran_in_forking_process()) return;
  static Everything all(callbacks_due);
  const std::jthread on_the_same_device([](const std::stop_token& stop) {
    while (!stop.stop_requested()) allocate<int>(all.device, 1, {.placement = Placement::exact}).value();
  });
  const std::jthread on_others([](const std::stop_token& stop) {
    for (std::uint32_t seed = 0; !stop.stop_requested(); ++seed) CHECK(load::play_round(seed, 200).empty());
  });
  for (int i = 0; i < 8; ++i) CHECK(status_of_child([] { return refuses_every_call(all) && may_start_afresh(); }) == 0);
  CHECK(finishes_its_work(all));
}

}  // namespace
}  // namespace gpux::test
