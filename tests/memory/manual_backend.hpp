// A backend whose streams move only when the test moves them, and whose memory is only addresses.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/memory/reaper.hpp>

namespace gpux::test {

struct Counts {
  std::atomic<std::uint64_t> queued = 0;
  std::atomic<std::uint64_t> run = 0;
  std::atomic<int> records = 0;
  std::atomic<int> waits = 0;
  std::atomic<bool> is_destroyed = false;
};

template <bool ReleaseWaits>
struct Manual {
  static constexpr bool release_waits = ReleaseWaits;
  struct Work {};

  struct Event {
    [[nodiscard]] Expected<bool> is_done() const { return counts->run >= position; }
    [[nodiscard]] Status sync() const {
      if (counts->run < position) counts->run = position;
      return {};
    }
    Counts* counts = nullptr;
    std::uint64_t position = 0;
  };

  struct Stream {
    [[nodiscard]] Status submit(Work) const {
      ++use().queued;
      return {};
    }
    [[nodiscard]] Status submit(detail::command::Record<Event> record) const {
      ++use().records;
      *record.event = {counts, counts->queued};
      return {};
    }
    static Status external(detail::UniqueFunction<>& work) { return detail::call_for_status(work); }
    [[nodiscard]] Status sync() const {
      ++use().waits;
      counts->run = counts->queued.load();
      return {};
    }
    [[nodiscard]] Expected<bool> is_done() const { return use().run == counts->queued; }

    [[nodiscard]] Counts& use() const {
      if (counts->is_destroyed) FAIL_CHECK("a stream was used after its end");
      return *counts;
    }
    Counts* counts;
  };

  struct Device;

  struct Memory {
    struct GiveBack {
      Device* device;
      void operator()(std::byte* address) const { device->give_back(address); }
    };
    [[nodiscard]] std::byte* address() const {
      return reinterpret_cast<std::byte*>(begin);  // NOLINT(performance-no-int-to-ptr)
    }
    [[nodiscard]] bool holds(std::span<std::byte> range) const {
      return range.data() >= address() && range.data() + range.size() <= address() + bytes;
    }
    std::uintptr_t begin;
    std::size_t bytes;
    detail::Handle<std::byte*, GiveBack> backing;
  };

  struct Device {
    static Expected<Event> create_event(EventOptions) { return Event{}; }
    [[nodiscard]] detail::Pooling pooling() const { return policy; }
    [[nodiscard]] Expected<MemoryInfo> memory() const { return MemoryInfo{total - taken, total}; }

    Expected<Memory> reserve_addresses(std::size_t bytes) {
      return Memory{next.fetch_add(detail::round_up(bytes, detail::allocation_alignment) + policy.gap), bytes, {}};
    }

    Expected<Memory> back_addresses(const Memory& addresses, std::span<std::byte> range) {
      CHECK(addresses.holds(range));
      if (range.size() > total - taken) return Error(Errc::out_of_memory, "full");
      taken += range.size();
      ++allocations;
      const std::scoped_lock lock(mutex);
      const bool is_new = backed.emplace(range.data(), range.size()).second;
      CHECK(is_new);
      return Memory{reinterpret_cast<std::uintptr_t>(range.data()), range.size(),
                    decltype(Memory::backing)(range.data(), {this})};
    }

    Expected<Memory> allocate(detail::MemoryKind, std::size_t bytes) {
      const Memory addresses = reserve_addresses(bytes).value();
      return back_addresses(addresses, {addresses.address(), bytes});
    }

    void give_back(std::byte* address) {
      const std::scoped_lock lock(mutex);
      const std::size_t bytes = backed.extract(address).mapped();
      const auto above = ranges.lower_bound(address + bytes);
      CHECK((above == ranges.begin() || std::prev(above)->first + std::prev(above)->second <= address));
      taken -= bytes;
    }

    [[nodiscard]] bool is_backed(std::span<std::byte> range) const {
      auto next_slab = backed.upper_bound(range.data());
      if (next_slab == backed.begin()) return false;
      std::byte* end = std::prev(next_slab)->first + std::prev(next_slab)->second;
      for (; next_slab != backed.end() && next_slab->first == end; ++next_slab) end += next_slab->second;
      return range.data() + range.size() <= end;
    }

    void range_born(const Memory& memory, std::span<std::byte> range, bool) {
      const std::scoped_lock lock(mutex);
      CHECK((memory.holds(range) && is_backed(range)));
      CHECK(ranges.emplace(range.data(), range.size()).second);
    }

    void range_died(const Memory&, std::span<std::byte> range) {
      const std::scoped_lock lock(mutex);
      CHECK(ranges[range.data()] == range.size());
      ranges.erase(range.data());
    }

    detail::Pooling policy;
    std::size_t total = std::size_t{1} << 40U;
    std::atomic<std::size_t> taken = 0;
    std::atomic<int> allocations = 0;
    std::atomic<std::uintptr_t> next = std::uintptr_t{1} << 32U;
    std::mutex mutex;
    std::map<std::byte*, std::size_t> ranges;  ///< Those that are alive.
    std::map<std::byte*, std::size_t> backed;
  };
};

/// A device of such a backend, with four streams.
template <class B>
struct ManualDevice {
  explicit ManualDevice(detail::Pooling pooling = {}) {
    device.policy = pooling;
    for (Counts& each : counts) {
      streams.push_back(std::make_shared<detail::Timeline<B>>(device, errors, typename B::Stream{&each}));
      timelines.add(streams.back());
    }
  }

  void give(std::size_t stream) { streams[stream]->submit(typename B::Work{}).value(); }

  std::vector<Counts> counts = std::vector<Counts>(4);
  typename B::Device device;
  detail::ErrorLog errors{std::make_shared<detail::Reporter>(nullptr)};
  std::vector<std::shared_ptr<detail::Timeline<B>>> streams;
  detail::Timelines<B> timelines;
  detail::Reaper<B> reaper{timelines, errors};
};

}  // namespace gpux::test
