// Large copies between ordinary memory and a device. A driver stages them on one thread, at the pace of one memcpy;
// here several threads each move pieces through pinned chunks of their own, while the device empties or fills others.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/core/stream_options.hpp>
#include <gpux/core/worker_pool.hpp>
#include <gpux/memory/timeline.hpp>
#include <gpux/memory/uncached_copy.hpp>
#include <gpux/memory/yielding_mutex.hpp>

namespace gpux::detail {

struct StagingPlan {
  unsigned threads = 0;  ///< None leaves the copy to the backend.
  std::size_t piece_bytes = 0;
};

struct StagingLimits {
  unsigned threads = 12;
  std::size_t chunk_bytes = std::size_t{2} << 20U;
  /// Pinning is slow, so each thread's chunks have to be earned by copies of this many bytes.
  std::size_t bytes_per_lane = std::size_t{32} << 20U;
};

/// A device's. It has no thread and no memory until they are needed. Any thread may use it.
template <class B>
class Staging {
 public:
  explicit Staging(raw::Device<B>& device, StagingLimits limits = {})
      : device_(device), limits_(limits), workers_(limits.threads) {}

  /// What pays for a copy, as `bench-transfers --sweep` finds.
  [[nodiscard]] StagingPlan plan(const command::Copy& copy) const {
    constexpr std::size_t largest_small = std::size_t{128} << 10U;
    constexpr std::size_t bytes_per_thread = std::size_t{4} << 20U;
    constexpr std::size_t smallest_piece = std::size_t{512} << 10U;
    const bool is_upload = copy.from_kind == MemoryKind::ordinary && copy.to_kind == MemoryKind::device;
    const bool is_download = copy.from_kind == MemoryKind::device && copy.to_kind == MemoryKind::ordinary;
    const std::size_t bytes = total_bytes(copy);
    if (is_download && bytes <= largest_small) return {1, bytes};
    if (!(is_upload || is_download) || bytes < bytes_per_thread || is_pinned_already(copy)) return {};
    // A shorter copy loses more by waking further threads, and by waiting for the slowest, than it gains.
    const std::size_t threads = std::min({std::max(bytes / bytes_per_thread, fewest_threads + 1),
                                          std::size_t{limits_.threads}, static_cast<std::size_t>(usable_processors())});
    if (threads < fewest_threads) return {};
    return {static_cast<unsigned>(threads),
            std::clamp(std::bit_floor(bytes / 16), smallest_piece, limits_.chunk_bytes)};
  }

  /// Returns once the ordinary side is done with: after a download, the stream has been waited for.
  Status copy(Timeline<B>& timeline, const command::Copy& whole, StagingPlan plan) {
    const bool is_upload = whole.from_kind == MemoryKind::ordinary;
    // Small downloads earn their lane by their number.
    constexpr std::size_t most_copies_per_lane = 256;
    earned_bytes_ += std::max(total_bytes(whole), limits_.bytes_per_lane / most_copies_per_lane);
    if (earned_lanes() < std::min<std::size_t>(plan.threads, fewest_threads)) return copy_unstaged(timeline, whole);
    if (!is_upload && total_bytes(whole) <= plan.piece_bytes) return download_whole(timeline, whole);

    Job job{timeline, Pieces(whole, plan.piece_bytes)};
    const auto threads = static_cast<unsigned>(std::min<std::size_t>(plan.threads, job.pieces.size()));
    // If it comes to waiting for the stream's earlier work, one thread does.
    const bool must_wait = !is_upload || job.pieces.size() > std::size_t{threads} * chunks_per_lane;
    if (must_wait && !timeline.is_known_past(timeline.mark())) GPUX_TRY(timeline.sync());

    workers_.run(threads - 1, [&] {
      if (job.next >= job.pieces.size()) return;
      std::unique_ptr<Lane> lane = take_lane(timeline);
      if (!lane) return;
      job.note(is_upload ? upload(job, *lane) : download(job, *lane));
      give_back(std::move(lane));
    });
    if (job.next == 0) return copy_unstaged(timeline, whole);  // No lane was free.
    GPUX_TRY(job.status);
    return is_upload ? Status() : timeline.sync();
  }

  [[nodiscard]] std::size_t pinned_bytes() const { return lanes_ * chunks_per_lane * limits_.chunk_bytes; }

 private:
  static constexpr std::size_t chunks_per_lane = 2;
  static constexpr std::size_t fewest_threads = 3;  ///< With fewer, a large copy gains too little to rely on.

  struct Chunk {
    std::byte* bytes;
    raw::Event<B> last_use;
    bool is_busy = false;  ///< Until `last_use` is known to be done.
  };

  /// What one thread works with.
  struct Lane {
    raw::Memory<B> memory;
    std::vector<Chunk> chunks{};
    std::size_t turns = 0;
    SharedTally stream{};  ///< Stands for the one that used it last.

    Chunk& next_chunk() { return chunks[turns++ % chunks.size()]; }
  };

  struct Job {
    Timeline<B>& timeline;
    Pieces pieces;
    std::atomic<std::size_t> next = 0;
    /// For the status, and around each call of the backend, whose own locks would put threads to sleep.
    YieldingMutex mutex{};
    Status status{};

    std::optional<command::Copy> take_piece() {
      const std::size_t index = next++;
      if (index < pieces.size()) return pieces[index];
      return std::nullopt;
    }

    Status submit(const command::Copy& copy, Chunk& chunk) {
      const std::scoped_lock lock(mutex);
      GPUX_TRY(timeline.submit(copy));
      chunk.is_busy = true;
      return timeline.submit(command::Record<raw::Event<B>>{&chunk.last_use});
    }

    Status wait_for(Chunk& chunk) {
      while (chunk.is_busy) {
        std::unique_lock lock(mutex);
        GPUX_TRY(const bool is_done, chunk.last_use.is_done());
        lock.unlock();
        chunk.is_busy = !is_done;
        if (!is_done) std::this_thread::yield();
      }
      return {};
    }

    /// The first failure ends the job.
    void note(Status result) {
      if (result) return;
      next = pieces.size();
      const std::scoped_lock lock(mutex);
      if (status) status = std::move(result);
    }
  };

  [[nodiscard]] std::size_t earned_lanes() const { return earned_bytes_ / limits_.bytes_per_lane; }

  /// An ordinary range may lie in pinned memory.
  [[nodiscard]] bool is_pinned_already(const command::Copy& copy) const {
    return device_.may_reach(copy.from_kind == MemoryKind::ordinary ? copy.from : copy.to);
  }

  static Status copy_unstaged(Timeline<B>& timeline, const command::Copy& copy) {
    GPUX_TRY(timeline.submit(copy));
    return copy.to_kind == MemoryKind::ordinary ? timeline.sync() : Status();
  }

  static Status upload(Job& job, Lane& lane) {
    while (const auto piece = job.take_piece()) {
      Chunk& chunk = lane.next_chunk();
      const Detour detour(*piece, chunk.bytes, MemoryKind::pinned);
      GPUX_TRY(job.wait_for(chunk));
      copy_rows_uncached(detour.in);
      GPUX_TRY(job.submit(detour.out, chunk));
    }
    return {};
  }

  /// Asks for each piece before it unpacks the one before.
  static Status download(Job& job, Lane& lane) {
    Chunk* arriving = nullptr;
    command::Copy unpacking{};
    const auto unpack = [&]() -> Status {
      if (arriving == nullptr) return {};
      GPUX_TRY(job.wait_for(*arriving));
      copy_rows_uncached(unpacking);
      return {};
    };
    while (const auto piece = job.take_piece()) {
      Chunk& chunk = lane.next_chunk();
      const Detour detour(*piece, chunk.bytes, MemoryKind::pinned);
      GPUX_TRY(job.submit(detour.in, chunk));
      GPUX_TRY(unpack());
      arriving = &chunk;
      unpacking = detour.out;
    }
    return unpack();
  }

  /// Saves a second wait: a driver waits within a copy to ordinary memory, but does not promise to.
  Status download_whole(Timeline<B>& timeline, const command::Copy& whole) {
    std::unique_ptr<Lane> lane = is_pinned_already(whole) ? nullptr : take_lane(timeline);
    if (!lane) return copy_unstaged(timeline, whole);
    const Detour detour(whole, lane->chunks.front().bytes, MemoryKind::pinned);
    Status status = timeline.submit(detour.in);
    if (status) status = timeline.sync();
    if (status) copy_rows(detour.out);
    give_back(std::move(lane));
    return status;
  }

  /// Never one that another stream has yet to read: that would make this stream wait for it.
  std::unique_ptr<Lane> take_lane(const Timeline<B>& stream) {
    std::unique_lock lock(mutex_);
    const auto found =
        std::ranges::find_if(idle_, [&](auto& lane) { return lane->stream == stream.tally() || is_free(*lane); });
    std::unique_ptr<Lane> lane;
    if (found != idle_.end()) {
      lane = std::move(*found);
      idle_.erase(found);
    } else if (lanes_ < std::min<std::size_t>(limits_.threads, earned_lanes())) {
      ++lanes_;
      lock.unlock();
      // Without pinned memory the copy is only slower.
      if (auto made = make_lane()) {
        lane = std::move(*made);
      } else {
        --lanes_;
        earned_bytes_ = 0;
      }
    }
    if (lane) lane->stream = stream.tally();
    return lane;
  }

  void give_back(std::unique_ptr<Lane> lane) {
    const std::scoped_lock lock(mutex_);
    idle_.insert(idle_.begin(), std::move(lane));
  }

  static bool is_free(Lane& lane) {
    for (Chunk& chunk : lane.chunks) {
      if (!chunk.is_busy) continue;
      const Expected<bool> is_done = chunk.last_use.is_done();
      if (is_done.has_value() && !*is_done) return false;
      chunk.is_busy = false;
    }
    return true;
  }

  Expected<std::unique_ptr<Lane>> make_lane() {
    GPUX_TRY(auto memory, device_.allocate(MemoryKind::pinned, chunks_per_lane * limits_.chunk_bytes));
    auto lane = std::make_unique<Lane>(Lane{std::move(memory)});
    for (std::size_t i = 0; i < chunks_per_lane; ++i) {
      GPUX_TRY(auto event, device_.create_event(EventOptions{.timing = false}));
      lane->chunks.push_back({lane->memory.copy_address() + (i * limits_.chunk_bytes), std::move(event)});
    }
    return lane;
  }

  raw::Device<B>& device_;
  StagingLimits limits_;
  std::atomic<std::size_t> earned_bytes_ = 0;
  std::atomic<std::size_t> lanes_ = 0;
  YieldingMutex mutex_;
  std::vector<std::unique_ptr<Lane>> idle_;
  WorkerPool workers_;
};

}  // namespace gpux::detail
