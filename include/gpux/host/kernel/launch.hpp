// One run of a grid, as its worker threads share it: the blocks left to run, what they printed, and the first fault.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/kernel/plan.hpp>
#include <gpux/host/ops/special_register.hpp>

namespace gpux::detail::host {

/// Consecutive blocks, numbered with x counting fastest.
struct BlockRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

class Launch {
 public:
  Launch(const KernelPlan& plan, const Grid& grid, std::span<const std::byte> parameters)
      : plan_(plan),
        grid_(grid),
        parameters_(parameters),
        blocks_(std::uint64_t{grid.blocks[0]} * grid.blocks[1] * grid.blocks[2]),
        batch_(std::clamp<std::uint64_t>(blocks_ / workers() / 32, 1, 64)),
        number_(++device().launches) {
    if (!grid.cooperative) return;
    const auto region = make_region(workspace_bytes, 16, "barrier of the grid");
    if (region) workspace_.emplace(device().machine.memory, *region);
  }

  [[nodiscard]] const KernelPlan& plan() const { return plan_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] std::span<const std::byte> parameters() const { return parameters_; }
  [[nodiscard]] DeviceState& device() const { return plan_.image->device(); }
  [[nodiscard]] std::uint64_t blocks() const { return blocks_; }
  [[nodiscard]] std::uint32_t threads() const { return grid_.threads[0] * grid_.threads[1] * grid_.threads[2]; }

  /// One when it is checked, so that the checkers see one order of events, and the same on every run.
  [[nodiscard]] unsigned workers() const {
    const Machine& machine = device().machine;
    return machine.check ? 1 : static_cast<unsigned>(std::min<std::uint64_t>(blocks_, machine.workers->threads()));
  }

  /// Those of the first block.
  [[nodiscard]] ops::Surroundings surroundings() const {
    return {.blocks = grid_.blocks,
            .threads = grid_.threads,
            .multiprocessors = device().machine.multiprocessors,
            .static_shared_bytes = plan_.shared.static_bytes,
            .dynamic_shared_bytes = grid_.dynamic_shared_bytes,
            .launch_number = number_,
            .grid_workspace = workspace_ ? workspace_->region().begin : 0};
  }

  /// How many blocks may wait for one another: as many as the device would hold at once.
  [[nodiscard]] std::uint64_t most_resident_blocks() const {
    const Machine& machine = device().machine;
    const std::uint64_t each = std::clamp(machine.threads_per_multiprocessor / threads(), 1U, 32U);
    return grid_.cooperative ? blocks_ : machine.multiprocessors * each;
  }

  /// Blocks are handed out in order, so one that waits for an earlier block never waits in vain.
  BlockRange claim() {
    const std::uint64_t begin = std::min(next_.fetch_add(batch_, std::memory_order_relaxed), blocks_);
    return {begin, std::min(begin + batch_, blocks_)};
  }

  /// Blocks before a faulty one still run, so that the same fault is reported however the workers were scheduled.
  [[nodiscard]] bool may_start(std::uint64_t block) const { return block < faulty_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool has_failed() const { return !may_start(blocks_); }

  void fail(std::uint64_t block, Error error) {
    const std::scoped_lock lock(mutex_);
    if (!may_start(block)) return;
    faulty_ = block;
    fault_ = std::move(error);
  }

  void print(std::uint64_t block, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    printed_[block] += text;
    held_bytes_ += text.size();
    if (held_bytes_ > most_held_bytes) flush();
  }

  /// Once the workers are done.
  Status finish() {
    flush();
    if (fault_) return std::move(*fault_);
    return {};
  }

 private:
  static constexpr std::uint64_t workspace_bytes = 8;
  /// Output is held back, up to this much, so that it appears in the order of the blocks.
  static constexpr std::size_t most_held_bytes = 16 << 20;

  void flush() {
    std::string text;
    for (const auto& [block, part] : std::exchange(printed_, {})) text += part;
    held_bytes_ = 0;
    if (!text.empty()) device().machine.print(text);
  }

  const KernelPlan& plan_;
  const Grid& grid_;
  std::span<const std::byte> parameters_;
  std::uint64_t blocks_;
  std::uint64_t batch_;
  std::uint64_t number_;
  std::optional<Mapping> workspace_;
  std::atomic<std::uint64_t> faulty_ = ~std::uint64_t{0};
  alignas(cache_line) std::atomic<std::uint64_t> next_ = 0;  // Apart from what each block reads.

  alignas(cache_line) std::mutex mutex_;
  std::optional<Error> fault_;
  std::map<std::uint64_t, std::string> printed_;
  std::size_t held_bytes_ = 0;
};

}  // namespace gpux::detail::host
