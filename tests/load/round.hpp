// One round of random calls: a fresh platform, several threads on its device, and what must hold at the end.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "load/steps.hpp"
#include "support/eventually.hpp"
#include "support/gate.hpp"

namespace gpux::test::load {

inline void take_steps(Device<> device, std::shared_ptr<Exchange> exchange, Verdict& verdict, std::uint32_t seed,
                       std::uint32_t count) {
  std::array<double, steps.size()> weights{};
  std::ranges::transform(steps, weights.begin(), &Step::weight);
  std::discrete_distribution<std::size_t> choose(weights.begin(), weights.end());
  const char* latest = "the start";
  try {
    Holdings my(std::move(device), std::move(exchange), verdict, seed);
    for (; count > 0; --count) {
      const Step& step = steps[choose(my.random)];
      latest = step.name;
      step.take(my);
    }
    latest = "the end";
    my.leave();
  } catch (const std::exception& failure) {
    verdict.fail(detail::concat(latest, ": ", failure.what()));
  }
}

inline void expect_nothing_left(const Device<>& device, Verdict& verdict) {
  const auto is_empty = [&](const Pool<>& pool) {
    return device.sync() && pool.trim() && pool.usage().count == 0 && pool.usage().reserved == 0;
  };
  // A release may drop a further buffer, on the library's own thread.
  verdict.expect(eventually([&] { return is_empty(device.pool()) && is_empty(device.pinned_pool()); }),
                 "the pools end empty");
  verdict.expect(device.graph_memory().in_use == 0, "no graph's memory is left");
}

/// Gives what went wrong. In every other round the device's last owner goes wherever chance has it, in a callback too.
inline std::vector<std::string> play_round(std::uint32_t seed, std::uint32_t steps_in_all) {
  constexpr std::uint32_t threads = 4;
  foreign_buffer();
  const auto verdict = std::make_shared<Verdict>();
  DefaultBackend::Options options;
  options.profile = seed % 3 == 2;
  options.on_unobserved_error = [verdict](const Error& error) { verdict->fail("unobserved: " + error.message()); };
  Device<> device = Platform<>::open(std::exchange(options, {})).value().device(0).value();
  {
    std::array<std::jthread, threads> players;
    const auto exchange = std::make_shared<Exchange>();
    for (std::uint32_t i = 0; i < threads; ++i) {
      players[i] =
          std::jthread(take_steps, device, exchange, std::ref(*verdict), (seed * threads) + i, steps_in_all / threads);
    }
    if (seed % 2 == 1) device = {};
  }
  if (seed % 2 == 0) expect_nothing_left(std::exchange(device, {}), *verdict);
  verdict->expect(eventually([&] { return verdict.use_count() == 1; }), "the platform goes with its last owner");
  verdict->expect(verdict->callbacks_due == 0, "each callback runs once");
  return verdict->failures();
}

}  // namespace gpux::test::load
