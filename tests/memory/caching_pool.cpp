// The caching pool, on a backend whose streams move only when the test moves them.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/memory/caching_pool.hpp>

#include "memory/manual_backend.hpp"
#include "support/fails.hpp"

namespace gpux::test {
namespace {

using detail::Reuse;

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr std::size_t any_stream = 4;

struct Pooled : ManualDevice<Manual<true>> {
  using Lot = detail::Lot<Manual<true>>;

  explicit Pooled(detail::Pooling pooling = {.tract_bytes = 4096 * mebibyte}) : ManualDevice(pooling) {}
  Pooled(const Pooled&) = delete;
  Pooled& operator=(const Pooled&) = delete;
  ~Pooled() {
    reaper.flush();
    device.ranges.clear();  // Those of the lots that a test has kept.
  }

  Expected<Lot> take(std::size_t bytes, std::size_t stream = any_stream, Placement placement = Placement::pooled) {
    return pool.take({bytes, stream == any_stream ? nullptr : streams[stream]->tally().get(), placement});
  }

  /// Takes a lot, gives it back, and says where it was.
  std::byte* touch(std::size_t bytes, std::size_t stream = any_stream) {
    Lot lot = take(bytes, stream).value();
    std::byte* const address = lot.range.data();
    pool.give_back(std::move(lot));
    return address;
  }

  [[nodiscard]] int sum(std::atomic<int> Counts::* member) const {
    int total = 0;
    for (const Counts& each : counts) total += each.*member;
    return total;
  }

  detail::CachingPool<Manual<true>> pool{device, detail::MemoryKind::device, timelines, reaper};
};

TEST_CASE_FIXTURE(Pooled,
                  "the only busy stream has its memory back at once, cut and joined, and no event is recorded") {
  give(0);
  std::byte* const first = touch(2 * mebibyte, 0);
  for (int i = 0; i < 100; ++i) {
    Lot left = take(mebibyte, 0).value();
    Lot right = take(mebibyte - 7, 0).value();
    give(0);
    pool.give_back(std::move(left));
    pool.give_back(std::move(right));
    REQUIRE(touch(2 * mebibyte, 0) == first);
  }
  CHECK(sum(&Counts::records) == 0);
  CHECK(device.allocations == 1);
}

TEST_CASE_FIXTURE(Pooled, "other streams get other memory until that one has passed, and none waits") {
  give(0);
  std::byte* const first = touch(2 * mebibyte, 0);
  const Lot second = take(2 * mebibyte, 1).value();
  const Lot third = take(2 * mebibyte).value();
  CHECK(second.range.data() != first);
  CHECK(third.range.data() != first);
  give(0);
  counts[0].run = 1;
  CHECK(touch(2 * mebibyte, 1) == first);
  CHECK(sum(&Counts::waits) == 0);
}

TEST_CASE_FIXTURE(Pooled, "with two streams busy, neither has the memory until both have passed") {
  give(0);
  give(1);
  std::byte* const first = touch(2 * mebibyte, 0);
  CHECK(take(2 * mebibyte, 0)->range.data() != first);
  CHECK(pool.usage().pending == 2 * mebibyte);
  counts[0].run = counts[1].run = 1;
  CHECK(touch(2 * mebibyte, 0) == first);
}

TEST_CASE_FIXTURE(Pooled, "no event is recorded on a stream inside its external work") {
  give(1);
  detail::UniqueFunction<> work = [this] {
    ++counts[0].queued;
    for (int i = 0; i < 5; ++i) touch(4 * mebibyte, 0);
  };
  streams[0]->external(work).value();
  CHECK(counts[0].records == 0);
  CHECK(pool.usage().pending == 20 * mebibyte);
}

TEST_CASE_FIXTURE(Pooled, "out of memory, the pool gives up its cache, and then waits, but only if that can help") {
  device.total = 20 * mebibyte;
  touch(12 * mebibyte);
  Lot exact = take(16 * mebibyte, any_stream, Placement::exact).value();
  CHECK(device.taken == 16 * mebibyte);
  pool.give_back(std::move(exact));
  pool.trim(0).value();

  give(0);
  give(1);
  touch(12 * mebibyte);
  CHECK(fails(take(21 * mebibyte), Errc::out_of_memory));
  CHECK(sum(&Counts::waits) == 0);
  CHECK(take(20 * mebibyte).has_value());
  CHECK(sum(&Counts::waits) == 2);
}

TEST_CASE_FIXTURE(Pooled, "the last bytes of a device can be had, though they make no slab") {
  device.total = (2 * mebibyte) + 1000;
  CHECK(take(2 * mebibyte).has_value());
  Lot last = take(1000).value();
  CHECK(fails(take(1), Errc::out_of_memory));
  pool.give_back(std::move(last));
}

TEST_CASE("a buffer that keeps growing leaves no trail of slabs, whether they adjoin or not") {
  for (const std::size_t tract_bytes : {std::size_t{0}, 4096 * mebibyte}) {
    Pooled user({.tract_bytes = tract_bytes});
    for (std::size_t size = 1; size <= 300; ++size) user.touch(size * mebibyte);
    CHECK(user.pool.usage().peak_reserved < 320 * mebibyte);
  }
}

TEST_CASE_FIXTURE(Pooled, "a small buffer that stays keeps little from a trim, or from a buffer that needs the room") {
  device.total = 1024 * mebibyte;
  Lot half = take(500 * mebibyte).value();
  CHECK(take(100).has_value());
  pool.give_back(std::move(half));
  touch(990 * mebibyte);
  pool.trim(0).value();
  CHECK(device.taken <= 32 * mebibyte);
}

/// Takes and gives back lots at random, on streams that lag at random, and keeps its own account of what is safe.
class RandomUser : public Pooled {
 public:
  RandomUser(detail::Pooling pooling, std::size_t busy_streams) : Pooled(pooling), busy_streams_(busy_streams) {}

  void step() {
    const std::size_t stream = random_() % busy_streams_;
    Lot& slot = held_[random_() % held_.size()];
    if (!slot.range.empty()) drop(slot);
    const double share = std::uniform_real_distribution<double>()(random_);
    // Some sizes come again and again.
    const auto bytes = random_() % 4 == 0 ? 65'536 : static_cast<std::size_t>(std::pow(4e6, share));
    const std::size_t ready_on = random_() % 8 == 0 ? any_stream : stream;
    slot = take(bytes, ready_on).value();
    enter(slot, ready_on);
    give(stream);
    Counts& lagging = counts[random_() % counts.size()];
    lagging.run += random_() % (((lagging.queued - lagging.run) / 8) + 2) * (lagging.run < lagging.queued ? 1 : 0);
  }

  void drop_all() {
    for (Lot& lot : held_) {
      if (!lot.range.empty()) drop(lot);
    }
  }

  std::size_t peak = 0;  ///< Of the bytes that are alive or pending.

 private:
  struct Dropped {
    std::span<std::byte> range;
    std::array<std::uint64_t, 4> queued;
  };

  [[nodiscard]] bool has_passed(const Dropped& dropped, std::size_t except) const {
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (i != except && counts[i].run < dropped.queued[i]) return false;
    }
    return true;
  }

  void drop(Lot& lot) {
    Dropped dropped{lot.range, {}};
    for (std::size_t i = 0; i < counts.size(); ++i) dropped.queued[i] = counts[i].queued;
    dropped_.push_back(dropped);
    alive_.erase(lot.range.data());
    alive_bytes_ -= lot.range.size();
    pool.give_back(std::exchange(lot, {}));
  }

  void enter(const Lot& lot, std::size_t stream) {
    std::byte* const begin = lot.range.data();
    std::byte* const end = begin + lot.range.size();
    const std::size_t gap = device.policy.gap;
    const auto above = alive_.lower_bound(end + gap);
    REQUIRE((above == alive_.begin() || std::prev(above)->second + gap <= begin));
    REQUIRE(reinterpret_cast<std::uintptr_t>(begin) % 512 == 0);
    std::erase_if(dropped_, [&](const Dropped& dropped) { return has_passed(dropped, any_stream); });
    std::size_t bytes = alive_bytes_ += lot.range.size();
    for (const Dropped& dropped : dropped_) {
      bytes += dropped.range.size();
      if (dropped.range.data() >= end || dropped.range.data() + dropped.range.size() <= begin) continue;
      REQUIRE(has_passed(dropped, stream));
      if (device.policy.reuse == Reuse::same_bounds)
        REQUIRE(std::pair(dropped.range.data(), dropped.range.size()) == std::pair(begin, lot.range.size()));
    }
    alive_[begin] = end;
    peak = std::max(peak, bytes);
    REQUIRE(pool.usage().in_use == alive_bytes_);
  }

  std::size_t busy_streams_;
  std::mt19937 random_{8};
  std::vector<Lot> held_ = std::vector<Lot>(400);
  std::map<std::byte*, std::byte*> alive_;
  std::size_t alive_bytes_ = 0;
  std::vector<Dropped> dropped_;
};

TEST_CASE("in any history little is reserved, and no stream is waited for") {
  for (const std::size_t busy_streams : {1U, 4U}) {
    RandomUser user({.tract_bytes = 4096 * mebibyte}, busy_streams);
    for (int step = 0; step < 10'000; ++step) user.step();
    CHECK(user.sum(&Counts::waits) == 0);
    CHECK(user.pool.usage().peak_reserved <= user.peak + (user.peak / 4));
  }
}

TEST_CASE("in any history, with trims too, no memory in use is handed out and all comes back") {
  for (const detail::Pooling pooling : {detail::Pooling{Reuse::in_order, 0, 64 * mebibyte},
                                        {Reuse::same_bounds, 4096, 4096 * mebibyte},
                                        {Reuse::after_work, 0, 0}}) {
    for (const std::size_t busy_streams : {1U, 4U}) {
      CAPTURE(pooling.gap);
      CAPTURE(busy_streams);
      RandomUser user(pooling, busy_streams);
      for (std::size_t step = 1; step <= 4000; ++step) {
        user.step();
        if (step % 200 == 0) user.pool.trim(step % 3 * 40 * mebibyte).value();
      }
      user.drop_all();
      user.pool.trim(0).value();
      const PoolUsage usage = user.pool.usage();
      CHECK(usage == PoolUsage{.peak_in_use = usage.peak_in_use, .peak_reserved = usage.peak_reserved});
      CHECK(user.device.taken == 0);
      CHECK(user.device.ranges.empty());
    }
  }
}

}  // namespace
}  // namespace gpux::test
