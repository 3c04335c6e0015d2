// The worker pool: all work is done once, helpers come, and nobody waits for another's work.
#include <atomic>
#include <chrono>
#include <latch>
#include <random>
#include <thread>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/core/worker_pool.hpp>

namespace {

using gpux::detail::WorkerPool;

TEST_CASE("worker pool: every helper comes, whether new, awake or asleep") {
  WorkerPool pool(12);
  for (const int pause : {0, 0, 20, 0}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    std::atomic<int> calls = 0;
    std::latch all(12);
    pool.run(100, [&] {
      ++calls;
      all.arrive_and_wait();
    });
    CHECK(calls == 12);
  }
}

TEST_CASE("worker pool: work goes on while the workers are taken, and they join it later") {
  WorkerPool pool(3);
  std::latch first_is_staffed(4);
  std::latch second_has_begun(1);
  const std::jthread first([&] {
    pool.run(2, [&] {
      first_is_staffed.count_down();
      second_has_begun.wait();
    });
  });
  first_is_staffed.arrive_and_wait();
  std::atomic<int> calls = 0;
  std::latch all(3);
  pool.run(2, [&] {
    if (++calls == 1) second_has_begun.count_down();
    all.arrive_and_wait();
  });
  CHECK(calls == 3);
}

TEST_CASE("worker pool: with any number of callers, each item is done once and no helper is extra") {
  WorkerPool pool(4);
  std::atomic<int> mistakes = 0;
  const auto call_often = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 100; ++round) {
      const auto helpers = static_cast<unsigned>(random() % 5);
      std::vector<int> done(random() % 20);
      std::atomic<std::size_t> next = 0;
      std::atomic<unsigned> calls = 0;
      pool.run(helpers, [&] {
        ++calls;
        for (std::size_t item = next++; item < done.size(); item = next++) {
          if (item == 3) std::this_thread::yield();
          ++done[item];
        }
      });
      if (calls > helpers + 1 || done != std::vector(done.size(), 1)) ++mistakes;
    }
  };
  for (const unsigned callers : {1U, 3U, 40U}) {
    std::vector<std::jthread> threads;
    threads.reserve(callers);
    for (unsigned seed = 0; seed < callers; ++seed) threads.emplace_back(call_often, seed);
  }
  CHECK(mistakes == 0);
}

}  // namespace
