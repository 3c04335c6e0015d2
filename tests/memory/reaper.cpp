// Deferred release, on a backend whose streams move only when the test moves them.
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <random>
#include <thread>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/memory/reaper.hpp>

#include "memory/manual_backend.hpp"

namespace gpux::test {
namespace {

template <class B>
struct Rig : ManualDevice<B> {
  void drop() {
    this->reaper.release_after_work([this] { ++released; });
  }
  int collect() {
    this->reaper.collect();
    return released;
  }

  Rig() = default;
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() { this->reaper.flush(); }

  std::atomic<int> released = 0;
};

using Quick = Rig<Manual<false>>;
using Waiting = Rig<Manual<true>>;

TEST_CASE_FIXTURE(Quick, "with no stream busy a release is made at once, and no event is recorded") {
  give(0);
  streams[0]->sync().value();
  drop();
  CHECK(released == 1);
  CHECK(counts[0].records == 0);
}

TEST_CASE_FIXTURE(Waiting, "a release that would wait for the device is made on another thread") {
  std::atomic<std::thread::id> releaser;
  reaper.release_after_work([&] { releaser = std::this_thread::get_id(); });
  while (releaser.load() == std::thread::id()) std::this_thread::yield();
  CHECK(releaser.load() != std::this_thread::get_id());
}

TEST_CASE_FIXTURE(Waiting, "such a release is put off while the device is busy, until there is a backlog") {
  give(0);
  drop();
  give(1);
  counts[0].run = 1;
  CHECK(collect() == 0);
  reaper.release_after_work([] {}, std::size_t{1} << 30U);
  CHECK(collect() == 1);
}

TEST_CASE_FIXTURE(Waiting, "such a release is put off while any callback is queued") {
  auto ticket = detail::QueuedCallbacks::enter();
  reaper.release_after_work([this] { ++released; }, std::size_t{1} << 30U);
  CHECK(collect() == 0);
  ticket = {};
  CHECK(collect() == 1);
}

TEST_CASE_FIXTURE(Quick, "nothing is released inside a callback") {
  std::atomic<bool> was_inside = true;
  {
    const detail::CallbackScope scope;
    reaper.release_soon([&] { was_inside = detail::CallbackScope::is_active(); });
  }
  reaper.collect();
  CHECK_FALSE(was_inside);
}

TEST_CASE_FIXTURE(Quick, "a release waits for earlier work, and not for a stream to fall idle") {
  give(0);
  give(1);
  drop();
  CHECK(collect() == 0);
  give(0);
  give(2);
  counts[0].run = 1;
  CHECK(collect() == 0);
  counts[1].run = 1;
  CHECK(collect() == 1);
}

TEST_CASE_FIXTURE(Quick, "what is dropped inside external work waits for it, and no event disturbs it") {
  detail::UniqueFunction<> work = [this] {
    ++counts[0].queued;
    drop();
    CHECK(collect() == 0);
    CHECK(counts[0].records == 0);
  };
  streams[0]->external(work).value();
  CHECK(collect() == 0);
  counts[0].run = 1;
  CHECK(collect() == 1);
}

TEST_CASE_FIXTURE(Quick, "a stream's points are passed one by one as its queue drains") {
  std::vector<std::uint64_t> marks;
  for (int i = 0; i < 10; ++i) {
    give(0);
    marks.push_back(streams[0]->mark());
    CHECK_FALSE(streams[0]->has_passed(marks.back()));
  }
  for (std::size_t i = 0; i + 1 < marks.size(); ++i) {
    ++counts[0].run;
    CHECK(streams[0]->has_passed(marks[i]));
    CHECK_FALSE(streams[0]->has_passed(marks[i + 1]));
  }
  CHECK(counts[0].records == 10);
}

TEST_CASE_FIXTURE(Quick, "a release waits for what others gave a foreign stream, which is left alone once retired") {
  streams[0]->set_foreign();
  ++counts[0].queued;
  drop();
  CHECK(collect() == 0);
  streams[0]->retire();
  counts[0].is_destroyed = true;
  drop();
  CHECK(collect() == 0);
  counts[0].run = 1;
  CHECK(collect() == 2);
  CHECK(timelines.frontier().wait().has_value());
}

TEST_CASE_FIXTURE(Quick, "a foreign stream that is retired in a callback is left alone after the next wait") {
  streams[0]->set_foreign();
  ++counts[0].queued;
  {
    const detail::CallbackScope callback;
    streams[0]->retire();
  }
  CHECK(counts[0].records == 0);
  CHECK(!timelines.frontier().is_empty());
  timelines.frontier().wait().value();
  CHECK(counts[0].run == 1);
  counts[0].is_destroyed = true;
  drop();
  CHECK(released == 1);
}

TEST_CASE_FIXTURE(Quick, "in any history, each release is made once and after all the work before it") {
  std::mt19937 random(3);
  int dropped = 0;
  for (int step = 0; step < 20'000; ++step) {
    const std::size_t stream = random() % counts.size();
    switch (random() % 8) {
      case 0:
      case 1: give(stream); break;
      case 2: reaper.collect(); break;
      case 3: {
        std::vector<std::uint64_t> before;
        before.reserve(counts.size());
        for (const Counts& each : counts) before.push_back(each.queued);
        reaper.release_after_work([this, before] {
          for (std::size_t i = 0; i < before.size(); ++i) CHECK(counts[i].run >= before[i]);
          ++released;
        });
        ++dropped;
        break;
      }
      default:
        if (counts[stream].run < counts[stream].queued && random() % 2 == 0) ++counts[stream].run;
    }
  }
  reaper.flush();
  CHECK(released == dropped);
}

}  // namespace
}  // namespace gpux::test
