// Deferred release, on a backend whose streams move only when the test moves them.
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <thread>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/memory/reaper.hpp>

namespace gpux::test {
namespace {

struct Counts {
  std::atomic<std::uint64_t> queued = 0;
  std::atomic<std::uint64_t> run = 0;
  std::atomic<int> records = 0;
};

template <bool ReleaseWaits>
struct Manual {
  static constexpr bool release_waits = ReleaseWaits;
  struct Work {};

  struct Event {
    [[nodiscard]] Expected<bool> is_done() const { return counts->run >= position; }
    const Counts* counts = nullptr;
    std::uint64_t position = 0;
  };

  struct Stream {
    [[nodiscard]] Status submit(Work) const {
      ++counts->queued;
      return {};
    }
    [[nodiscard]] Status submit(detail::command::Record<Event> record) const {
      ++counts->records;
      *record.event = {counts, counts->queued};
      return {};
    }
    static Status external(detail::UniqueFunction<>& work) { return detail::call_for_status(work); }
    [[nodiscard]] Status sync() const {
      counts->run = counts->queued.load();
      return {};
    }
    [[nodiscard]] Expected<bool> is_done() const { return counts->run == counts->queued; }
    Counts* counts;
  };

  struct Device {
    static Expected<Event> create_event(EventOptions) { return Event{}; }
  };
};

template <class B>
struct Rig {
  Rig() {
    for (Counts& each : counts) {
      streams.push_back(std::make_shared<detail::Timeline<B>>(device, errors, typename B::Stream{&each}));
      timelines.add(streams.back());
    }
  }

  void give(std::size_t stream) { streams[stream]->submit(typename B::Work{}).value(); }
  void drop() {
    reaper.release_after_work([this] { ++released; });
  }
  int collect() {
    reaper.collect();
    return released;
  }

  std::vector<Counts> counts = std::vector<Counts>(3);
  std::atomic<int> released = 0;
  typename B::Device device;
  detail::ErrorLog errors{std::make_shared<detail::Reporter>(nullptr)};
  std::vector<std::shared_ptr<detail::Timeline<B>>> streams;
  detail::Timelines<B> timelines;
  detail::Reaper<B> reaper{timelines, errors};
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
