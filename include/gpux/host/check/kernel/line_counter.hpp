// Counts how many threads run each line of a kernel's source, or of its PTX where that names no source.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/host/engine.hpp>
#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/kernel/limits.hpp>
#include <gpux/ptx/fuse.hpp>

namespace gpux::detail::host::check {

/// A line counts as often as its busiest instruction.
class LineTally {
 public:
  explicit LineTally(const ModuleImage& image) : image_(image) {}

  /// Inlined code also counts for the line that calls it.
  void add(const ptx::Instruction& instruction, std::uint64_t count) {
    const auto& files = image_.module().files;
    if (files.empty()) {
      const ptx::Place origin = image_.origin(instruction.line);
      add(origin.name, origin.line, count);
    }
    for (const ptx::SourceLine& source : {instruction.source, instruction.caller}) {
      const auto file = files.find(source.file);
      if (source.line != 0 && file != files.end()) add(file->second, source.line, count);
    }
  }

  void hand_over() const {
    std::vector<LineCount> counts;
    counts.reserve(lines_.size());
    for (const auto& [place, count] : lines_) counts.push_back({place.first, place.second, count});
    image_.device().machine.count_lines(counts);
  }

 private:
  void add(std::string_view file, std::uint32_t line, std::uint64_t count) {
    std::uint64_t& total = lines_[{file, line}];
    total = std::max(total, count);
  }

  const ModuleImage& image_;
  std::map<std::pair<std::string_view, std::uint32_t>, std::uint64_t> lines_;
};

/// So that those which never run are known too.
inline void announce_lines(const ModuleImage& image) {
  LineTally tally(image);
  for (ptx::Function function : image.module().functions) {
    if (!image.module().debug) ptx::fuse_multiply_adds(function, most_live_pairs);
    for (const ptx::Instruction& instruction : function.body) tally.add(instruction, 0);
  }
  tally.hand_over();
}

/// For each step of a launch's code. Any thread may add to it.
class StepCounts {
 public:
  explicit StepCounts(const interpreter::Code& code) : code_(code), counts_(code.steps.size()) {}

  void add(const std::vector<std::uint64_t>& counts) {
    const std::scoped_lock lock(mutex_);
    std::ranges::transform(counts_, counts, counts_.begin(), std::plus{});
  }

  void hand_over(const ModuleImage& image) const {
    LineTally tally(image);
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      if (counts_[i] > 0) tally.add(*code_.steps[i].instruction, counts_[i]);
    }
    tally.hand_over();
  }

 private:
  const interpreter::Code& code_;
  std::mutex mutex_;
  std::vector<std::uint64_t> counts_;
};

class LineCounter final : public interpreter::Observer {
 public:
  LineCounter(interpreter::Block& block, StepCounts& totals)
      : block_(block), totals_(totals), counts_(block.code.steps.size()) {}
  LineCounter(const LineCounter&) = delete;
  LineCounter& operator=(const LineCounter&) = delete;
  ~LineCounter() override { totals_.add(counts_); }

  void step_starts(const interpreter::Step& step) override {
    const interpreter::ThreadSet& active = block_.paths.active();
    std::uint64_t& count = counts_[static_cast<std::size_t>(&step - block_.code.steps.data())];
    for (const unsigned warp : active.warps()) count += static_cast<unsigned>(std::popcount(active.mask()[warp]));
  }

 private:
  interpreter::Block& block_;
  StepCounts& totals_;
  std::vector<std::uint64_t> counts_;
};

}  // namespace gpux::detail::host::check
