// The stream-ordered caching pool: a heap, and when it polls the streams, grows and gives memory back.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/memory/heap.hpp>
#include <gpux/memory/reaper.hpp>
#include <gpux/memory/reserve.hpp>
#include <gpux/memory/slab.hpp>
#include <gpux/memory/spin_lock.hpp>
#include <gpux/memory/timelines.hpp>

namespace gpux::detail {

/// A buffer's bytes: a block of the heap, or part of a slab that is not cached. It must go back to its pool.
template <class B>
struct Lot {
  std::span<std::byte> range{};
  HeapBlock<B>* block = nullptr;
  std::shared_ptr<Slab<B>> exact{};
};

struct Request {
  std::size_t bytes;    ///< Above 0, and at most `largest_allocation`.
  const Tally* stream;  ///< In whose order they must be ready; null for every stream's.
  Placement placement = Placement::pooled;
};

/// All the memory of one kind on one device. Any thread may use it; `give_back` inside a callback too. No driver is
/// called under its lock. The reaper must be flushed before it goes.
template <class B>
class CachingPool {
 public:
  CachingPool(raw::Device<B>& device, MemoryKind kind, const Timelines<B>& timelines, Reaper<B>& reaper)
      : device_(device), kind_(kind), pooling_(pooling_of(device, kind)), timelines_(timelines), reaper_(reaper) {}

  /// Waits only where it would fail otherwise.
  Expected<Lot<B>> take(const Request& request) {
    if (request.placement == Placement::pooled) [[likely]] {
      std::unique_lock lock(lock_);
      Block* block = heap_.take_latest(request.bytes, request.stream);
      if (block == nullptr) block = take_from_heap(request);
      if (block != nullptr) [[likely]]
        return commit({{block->address, request.bytes}, block}, std::move(lock));
    }
    return take_slowly(request);
  }

  /// Lots of these sizes, none 0, side by side. `request.bytes` is not read. Several only if `may_pack`.
  Expected<std::vector<Lot<B>>> take_together(std::span<const std::size_t> sizes, Request request) {
    request.bytes = 0;
    for (const std::size_t bytes : sizes.first(sizes.size() - 1)) {
      request.bytes = std::min(request.bytes + heap_.block_size(bytes), largest_allocation);
    }
    request.bytes += sizes.back();
    if (pooling_.reuse != Reuse::in_order) request.stream = nullptr;
    GPUX_TRY(Lot<B> rest, obtain(request));
    std::vector<Lot<B>> lots;
    for (const std::size_t bytes : sizes) {
      std::unique_lock lock(lock_);
      Lot<B> lot{rest.range.first(bytes), rest.block, rest.exact};
      if (lots.size() + 1 < sizes.size()) {
        rest.range = rest.range.subspan(heap_.block_size(bytes));
        if (rest.block != nullptr) rest.block = &heap_.split(*rest.block, heap_.block_size(bytes));
      }
      lots.push_back(commit(std::move(lot), std::move(lock)));
    }
    return lots;
  }

  [[nodiscard]] bool may_pack() const { return pooling_.reuse != Reuse::never; }

  /// Keeps `owner`, which may own this very pool, for as long as any lot is out.
  void keep_while_used(std::shared_ptr<void> owner) {
    const std::scoped_lock lock(lock_);
    if (usage_.count != 0) std::swap(owner_, owner);
  }

  /// Never waits, unless it lets go of that owner.
  void give_back(Lot<B>&& lot) noexcept {
    const std::size_t bytes = lot.range.size();
    Block* const block = lot.block;
    if (block == nullptr) release_exact(std::move(lot));
    std::shared_ptr<void> owner;  // Goes after the lock.
    const std::scoped_lock lock(lock_);
    if (block != nullptr) heap_.drop(*block, timelines_, !CallbackScope::is_active());
    usage_.in_use -= bytes;
    if (--usage_.count == 0) owner = std::move(owner_);
  }

  /// Frees what is known to be past its work. It asks no stream.
  void collect() {
    const std::scoped_lock lock(lock_);
    heap_.collect();
  }

  /// As `collect`, after asking the streams if anything is pending. Never waits.
  void poll() {
    std::unique_lock lock(lock_);
    heap_.collect();
    unpolled_ = 0;
    if (heap_.pending_bytes() == 0) return;
    lock.unlock();
    timelines_.frontier().poll();
    collect();
  }

  /// Waits for what is pending, and gives back idle slabs until no more than `keep` bytes are reserved.
  Status trim(std::size_t keep) {
    if (reserve_.figures().bytes <= keep) return {};
    Status status = wait_for_pending();
    const std::size_t reserved = reserve_.figures().bytes;
    static_cast<void>(remove_idle(reserved - std::min(reserved, keep)));
    const std::scoped_lock lock(lock_);
    peak_demand_ = demand();
    return status;
  }

  void set_limit(std::size_t bytes) { reserve_.set_limit(bytes); }

  void reset_peaks() {
    reserve_.reset_peak();
    const std::scoped_lock lock(lock_);
    usage_.peak_in_use = usage_.in_use;
  }

  [[nodiscard]] PoolUsage usage() const {
    std::unique_lock lock(lock_);
    PoolUsage usage = usage_;
    usage.pending = heap_.pending_bytes() + pending_exact_;
    lock.unlock();
    const Reserve::Figures reserved = reserve_.figures();
    usage.reserved = reserved.bytes;
    usage.peak_reserved = reserved.peak;
    usage.limit = reserved.limit;
    return usage;
  }

  /// The bytes of its slabs that any stream could have now.
  [[nodiscard]] std::size_t cached() const {
    const std::scoped_lock lock(lock_);
    return heap_.free_bytes();
  }

  /// The live buffer of a cached slab that holds `address`; an empty range if the pool has the address and no buffer
  /// does; and nothing if the backend must be asked.
  [[nodiscard]] std::optional<std::span<std::byte>> buffer_at(const std::byte* address) const {
    const std::scoped_lock lock(lock_);
    const auto dropped = dropped_exact_.upper_bound(address);
    if (dropped != dropped_exact_.end() && std::less_equal()(dropped->second, address)) return std::span<std::byte>();
    return heap_.buffer_at(address);
  }

 private:
  using Block = HeapBlock<B>;

  static Pooling pooling_of(raw::Device<B>& device, MemoryKind kind) {
    Pooling pooling = device.pooling();
    // The host uses pinned memory in no stream's order, and advice on managed memory would outlive its buffer.
    if (kind == MemoryKind::pinned) pooling.reuse = std::min(pooling.reuse, Reuse::after_work);
    if (kind == MemoryKind::managed) pooling.reuse = Reuse::never;
    if (kind != MemoryKind::device) pooling.tract_bytes = 0;
    return pooling;
  }

  // The lock is held for these.

  [[nodiscard]] std::size_t demand() const { return usage_.in_use + heap_.pending_bytes(); }

  /// The streams are asked now and then while memory is pending, so that it does not pile up until the heap is full.
  bool is_time_to_poll(const Block& block, std::size_t bytes) {
    if (block.state == BlockState::ordered || heap_.pending_bytes() == 0) return false;
    unpolled_ += heap_.block_size(bytes);
    return unpolled_ > std::max(peak_demand_ / 128, slab_page / 16);
  }

  [[gnu::noinline, gnu::flatten]] Block* take_from_heap(const Request& request) {
    heap_.collect();
    Block* const block = heap_.fit(request.bytes, request.stream);
    if (block == nullptr || is_time_to_poll(*block, request.bytes)) return nullptr;
    heap_.take(*block, request.bytes);
    return block;
  }

  /// Counts a lot, and tells the backend of it unless it is the very range that the backend still knows.
  Lot<B> commit(Lot<B> lot, std::unique_lock<SpinLock> lock) {
    usage_.in_use += lot.range.size();
    usage_.peak_in_use = std::max(usage_.peak_in_use, usage_.in_use);
    peak_demand_ = std::max(peak_demand_, demand());
    ++usage_.count;
    const bool is_known = lot.block != nullptr && std::exchange(lot.block->bytes, lot.range.size()) != 0;
    lock.unlock();
    if (!is_known) (lot.block != nullptr ? *lot.block->tract : *lot.exact->tract).born(lot.range);
    return lot;
  }

  // It is not held for the rest.

  [[gnu::noinline]] Expected<Lot<B>> take_slowly(const Request& request) {
    GPUX_TRY(Lot<B> lot, obtain(request));
    return commit(std::move(lot), std::unique_lock(lock_));
  }

  /// Out of memory, it tries again without its cache, and then after waiting for what is pending.
  Expected<Lot<B>> obtain(const Request& request) {
    const auto is_short = [](const Expected<Lot<B>>& lot) { return !lot && lot.error().code() == Errc::out_of_memory; };
    poll();
    Expected<Lot<B>> lot = attempt(request);
    if (!is_short(lot) || !could_fit(request.bytes)) return lot;
    static_cast<void>(remove_idle(no_limit));
    lot = attempt(request);
    if (!is_short(lot)) return lot;
    GPUX_TRY(wait_for_pending());
    if (const auto cached = reuse(request)) return *cached;
    static_cast<void>(remove_idle(no_limit));
    return attempt(request);
  }

  /// What gets no slab for the heap may still fit by itself.
  Expected<Lot<B>> attempt(const Request& request) {
    if (const auto cached = reuse(request)) return *cached;
    if (is_cached(request)) {
      const std::scoped_lock growing(growth_mutex_);
      do {  // Other threads may take what it grows by.
        if (const auto cached = reuse(request)) return *cached;
      } while (grow(request.bytes));
    }
    GPUX_TRY(Slab<B> slab, source_.allocate(request.bytes, request.placement));
    return Lot<B>{.range = slab.range, .exact = std::make_shared<Slab<B>>(std::move(slab))};
  }

  [[nodiscard]] bool is_cached(const Request& request) const {
    return request.placement == Placement::pooled && pooling_.reuse != Reuse::never;
  }

  std::optional<Lot<B>> reuse(const Request& request) {
    const std::scoped_lock lock(lock_);
    heap_.collect();
    Block* const block = is_cached(request) ? heap_.fit(request.bytes, request.stream) : nullptr;
    if (block == nullptr) return std::nullopt;
    heap_.take(*block, request.bytes);
    return Lot<B>{{block->address, request.bytes}, block};
  }

  /// By a share of the peak at least: so it grows seldom, and the last step is little waste.
  bool grow(std::size_t bytes) {
    std::unique_lock lock(lock_);
    const std::size_t size = heap_.block_size(bytes);
    const std::size_t tail = heap_.free_tail();
    const std::size_t step = round_up(peak_demand_ / 64, slab_page);
    const std::size_t peak = std::max(peak_demand_, demand() + size);
    lock.unlock();
    if (tail >= size) return true;
    if (!source_.adjoins()) make_way(std::max(size, step), peak);
    auto slabs = source_.grow(size, tail, step);
    if (!slabs) return false;
    lock.lock();
    for (Slab<B>& slab : *slabs) heap_.add(std::move(slab));
    return true;
  }

  /// Slabs that cannot be joined would pile up behind a buffer that keeps growing. Never waits for the device's work.
  void make_way(std::size_t bytes, std::size_t peak) {
    const std::size_t wanted = reserve_.figures().bytes + bytes;
    std::vector<Slab<B>> slabs = remove_idle(wanted - std::min(wanted, peak + (peak / 8) + (2 * slab_page)));
    if (!Parts<B>::release_waits || slabs.empty()) return;
    std::size_t released = 0;
    for (const Slab<B>& slab : slabs) released += slab.range.size();
    reaper_.release_after_work([dropped = std::move(slabs)] {}, released);
    if (timelines_.frontier().has_passed()) reaper_.collect();
  }

  /// Whether all that is not in use would make the room.
  bool could_fit(std::size_t bytes) {
    const PoolUsage now = usage();  // Read first: the reaper moves bytes from here to `free`.
    if (bytes > now.limit - std::min(now.limit, now.in_use)) return false;
    if (kind_ != MemoryKind::device) return true;
    const Expected<MemoryInfo> memory = device_.memory();
    return memory && bytes <= memory->free + (now.reserved - std::min(now.reserved, now.in_use));
  }

  Status wait_for_pending() {
    collect();
    Status status = usage().pending == 0 ? Status() : timelines_.frontier().wait();
    if (reaper_.pending_bytes() != 0) reaper_.flush();
    collect();
    return status;
  }

  std::vector<Slab<B>> remove_idle(std::size_t bytes) {
    const std::scoped_lock lock(lock_);
    return heap_.remove_idle(bytes);
  }

  [[gnu::noinline]] void release_exact(Lot<B> lot) {
    const std::size_t bytes = lot.range.size();
    pending_exact_ += bytes;
    const std::byte* const end = lot.range.data() + bytes;
    {
      const std::scoped_lock lock(lock_);
      dropped_exact_.emplace(end, lot.range.data());
    }
    auto release = [this, end, dropped = std::move(lot)]() mutable {
      {  // First, since another buffer may soon have the address.
        const std::scoped_lock lock(lock_);
        dropped_exact_.erase(end);
      }
      dropped.exact->tract->died(dropped.range);
      dropped.exact.reset();
      pending_exact_ -= dropped.range.size();
    };
    reaper_.release_after_work(std::move(release), bytes);
  }

  raw::Device<B>& device_;
  const MemoryKind kind_;
  const Pooling pooling_;
  const Timelines<B>& timelines_;
  Reaper<B>& reaper_;
  Reserve reserve_;
  SlabSource<B> source_{device_, kind_, pooling_.tract_bytes, reserve_};
  std::mutex growth_mutex_;  // Held while the heap grows.

  std::atomic<std::size_t> pending_exact_ = 0;

  SpinLock& lock_ = timelines_.lock();  // Guards all below.
  PoolUsage usage_;                     // What is in use, its peak and the count.
  std::shared_ptr<void> owner_;
  std::size_t peak_demand_ = 0;  // Of what is in use or pending, since the last trim.
  std::size_t unpolled_ = 0;     // Taken from the free blocks, while others were pending, since the last poll.
  std::map<const std::byte*, const std::byte*> dropped_exact_;  // From end to start; the backend still has them.
  Heap<B> heap_{pooling_};
};

}  // namespace gpux::detail
