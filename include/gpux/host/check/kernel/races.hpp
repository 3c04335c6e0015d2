// Finds two accesses to the same bytes, one of which changes them, that nothing orders.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gpux/host/check/kernel/block_shadow.hpp>
#include <gpux/host/check/kernel/equal_stores.hpp>
#include <gpux/host/check/kernel/ordering.hpp>
#include <gpux/host/interpreter/general/memory.hpp>

namespace gpux::detail::host::check {

/// Among which threads an access may meet another strong one.
enum class Reach : std::uint8_t { none, block, device };

inline bool is_atomic(const ptx::Instruction& instruction) {
  return instruction.opcode == "atom"_op || instruction.opcode == "red"_op || instruction.opcode == "sured"_op;
}

/// Whether an atomic often leaves its word as it is, so that it pays to look first.
inline bool is_conditional(const ptx::Instruction& atomic) {
  return !atomic.has(".add"_mod) && !atomic.has(".inc"_mod) && !atomic.has(".dec"_mod) && !atomic.has(".xor"_mod);
}

inline Reach reach_of(const ptx::Instruction& instruction) {
  if (instruction.opcode == "mbarrier"_op)
    return instruction.has(".init"_mod) || instruction.has(".inval"_mod) ? Reach::none : Reach::block;
  if (instruction.opcode == "cp"_op) return instruction.has(".mbarrier"_mod) ? Reach::block : Reach::none;
  // Code from before the memory model bypasses the cache instead.
  const bool bypasses_cache = instruction.has(".cg"_mod) || instruction.has(".wt"_mod);
  if (!is_atomic(instruction) && !interpreter::is_strong(instruction) && !bypasses_cache) return Reach::none;
  return instruction.has(".cta"_mod) || instruction.has(".cluster"_mod) ? Reach::block : Reach::device;
}

/// What the blocks of a launch know of each place in the code that touches memory.
class RaceSites {
 public:
  struct Facts {
    const ptx::Instruction* instruction = nullptr;
    Reach reach = Reach::none;
    Action action = Action::read;
    std::uint64_t bytes = 0;
    /// A plain read that races with atomics is fine if it only guesses for one, as at the top of a CAS loop. That can
    /// show in any thread, so the verdict waits for the end of the launch.
    bool precedes_atomic = false;
    bool is_suspect = false;
  };

  explicit RaceSites(std::size_t count) : facts_(count) {}

  Facts& operator[](std::uint32_t site) { return facts_[site]; }

  void suspect(std::uint32_t site, Error error) {
    facts_[site].is_suspect = true;
    suspects_.emplace_back(site, std::move(error));
  }

  [[nodiscard]] std::optional<Error> verdict() const {
    for (const auto& [site, error] : suspects_) {
      if (!facts_[site].precedes_atomic) return error;
    }
    return std::nullopt;
  }

 private:
  std::vector<Facts> facts_;
  std::vector<std::pair<std::uint32_t, Error>> suspects_;
};

class RaceChecker {
 public:
  RaceChecker(Block& block, const BlockOrdering& ordering, RaceSites& sites)
      : block_(block), ordering_(ordering), sites_(sites) {}

  /// The accesses of one instruction.
  struct Origin {
    const Step* step;
    std::uint32_t site;
    Kind kind;
    std::size_t footprint;  ///< Which of `Page::touched`.
    /// A strong access that reads: the strong writes before it are then known to have happened.
    bool observes;
  };

  Origin origin_of(const Step& step, Action action, std::uint64_t bytes, std::uint32_t nth_site = 0) {
    RaceSites::Facts& facts = sites_[step.site + nth_site];
    if (facts.instruction == nullptr) facts = {step.instruction, reach_of(*step.instruction), action, bytes};
    const bool strong = facts.reach != Reach::none;
    const bool reads = action == Action::read;
    const Kind plain = reads ? Kind::read : Kind::write;
    const Kind shared = reads ? Kind::strong_read : Kind::strong_write;
    return {&step, step.site + nth_site, strong ? shared : plain, (strong ? 2U : 0U) + (reads ? 0U : 1U),
            strong && !step.out.empty()};
  }

  /// `stored` is what a store is about to write, or null.
  void note(const Origin& origin, const Touch& touch, const std::byte* stored = nullptr) {
    if (touch.history == nullptr) return;
    if (touch.region != nullptr && !touch.region->first_touch[origin.footprint]) [[unlikely]] {
      touch.region->first_touch[origin.footprint] = block_.culprit(*origin.step, touch.access);
    }
    for (std::uint64_t done = 0; done < touch.access.size;) {
      const std::uint64_t offset = touch.offset + done;
      const std::uint64_t count = std::min(touch.access.size - done, 4 - offset % 4);
      const unsigned bytes = ((1U << count) - 1) << offset % 4;
      Cell& cell = touch.history->page_at(offset).touch(offset, bytes, origin.footprint);
      const bool silent = stored != nullptr && is_silent(touch, stored, done, count);
      const Record record(ordering_.now(), touch.access.thread, origin.site, silent ? Kind::silent_write : origin.kind,
                          bytes);
      note(origin, touch, offset / 4, record, cell);
      done += count;
    }
  }

  /// Checks a write that will be noted later, when it is known to have happened.
  void check_in_advance(const Origin& origin, const Touch& touch) {
    note(origin, touch);
    for (std::uint64_t offset = touch.offset; offset < touch.offset + touch.access.size; offset += 4) {
      touch.history->page_at(offset).cells[offset % Page::bytes / 4] = {};
    }
  }

 private:
  static bool is_silent(const Touch& touch, const std::byte* stored, std::uint64_t from, std::uint64_t count) {
    for (std::uint64_t i = from; i < from + count; ++i) {
      if (touch.bytes[i] != stored[i] || (touch.defined != nullptr && touch.defined[i] == 0)) return false;
    }
    return true;
  }

  static bool changes(Kind kind) { return kind >= Kind::strong_write; }

  [[gnu::always_inline]] void note(const Origin& origin, const Touch& touch, std::uint64_t word, Record access,
                                   Cell& cell) {
    for (Record& earlier : cell) {
      if ((earlier.bytes() & access.bytes()) == 0 || !(changes(earlier.kind()) || changes(access.kind()))) continue;
      if (!ordering_.is_behind_barrier(earlier.time())) weigh(touch, word, earlier, access);
      const bool superseded = access.kind() == Kind::write || (origin.observes && earlier.kind() == Kind::strong_write);
      if (superseded) earlier.remove_bytes(access.bytes());
    }
    remember(cell, access);
  }

  void weigh(const Touch& touch, std::uint64_t word, Record& earlier, Record access) {
    RaceSites::Facts& first = sites_[earlier.site()];
    const RaceSites::Facts& second = sites_[access.site()];
    const Reach reach = std::min(first.reach, second.reach);
    if (reach == Reach::device || (reach == Reach::block && ordering_.block_at(earlier.time()) == block_.index)) return;
    if (ordering_.precedes(earlier.time(), earlier.thread(), access.thread())) {
      first.precedes_atomic |= second.action == Action::update && earlier.thread() == access.thread();
    } else if (access.kind() == Kind::silent_write && earlier.kind() == Kind::write) {
      // In global memory, those who store the same are too many to list, and the first stops counting instead.
      touch.region == nullptr ? equal_stores_.add(word, earlier, access.thread())
                              : earlier.set_kind(Kind::silent_write);
    } else if (touch.region != nullptr || second.action != Action::read ||
               !equal_stores_.one_precedes(word, earlier, access.thread())) {
      report(touch, earlier, access);
    }
  }

  /// What the two accesses lack. `is_near` if they are of one block.
  static const char* remedy_for(Record earlier, Record access, bool is_near, bool are_strong) {
    if (!is_near) return are_strong ? "a scope wider than the block" : "an atomic, or a fence and a flag,";
    return earlier.thread() / ops::warp_size == access.thread() / ops::warp_size ? "a barrier or a __syncwarp"
                                                                                 : "a barrier";
  }

  [[gnu::noinline]] void report(const Touch& touch, Record earlier, Record access) {
    const RaceSites::Facts& first = sites_[earlier.site()];
    const RaceSites::Facts& second = sites_[access.site()];
    std::optional<std::uint32_t> guess;
    if (earlier.kind() == Kind::read && is_atomic(*second.instruction)) {
      guess = earlier.site();
      // Only two of a word's readers are remembered, so the atomic's own thread may well have been one.
      sites_[*guess].precedes_atomic |=
          is_conditional(*second.instruction) && ordering_.is_of_this_turn(earlier.time());
    }
    if (access.kind() == Kind::read && is_atomic(*first.instruction)) guess = access.site();
    if (block_.fault || (guess && (sites_[*guess].is_suspect || sites_[*guess].precedes_atomic))) return;

    const std::uint64_t other_block = ordering_.block_at(earlier.time());
    const char* remedy =
        remedy_for(earlier, access, other_block == block_.index, std::min(first.reach, second.reach) != Reach::none);
    const Finding::Memory memory = memory_of(block_.memory, touch.access).value_or(Finding::Memory{});
    Report report(block_.launch, {FaultKind::race,
                                  describe(second.action, touch.access.size, memory) + ", without " + remedy +
                                      " to order it with another thread's access",
                                  memory});
    report.by({block_.index, access.thread(), second.instruction, second.action, touch.access.size})
        .by({other_block, earlier.thread(), first.instruction, first.action, first.bytes},
            (first.action == Action::update ? "the other is an " : "the other is a ") +
                describe(first.action, first.bytes) + ' ');
    guess ? sites_.suspect(*guess, report.error()) : static_cast<void>(block_.fail(report));
  }

  /// How little is lost if `access` takes the place of `earlier`.
  [[nodiscard, gnu::always_inline]] int expendability(Record earlier, Record access) const {
    const bool alike = earlier.kind() == access.kind() && (earlier.bytes() & ~access.bytes()) == 0;
    if (alike && earlier.thread() == access.thread() && ordering_.is_of_this_turn(earlier.time())) return 6;
    if (earlier.bytes() == 0) return 5;
    if (ordering_.is_behind_barrier(earlier.time())) return earlier.kind() == Kind::write ? 2 : 4;
    if (alike) return 3;
    return earlier.kind() == Kind::write ? 0 : 1;
  }

  /// Of many readers, the first and the latest stay.
  [[gnu::always_inline]] void remember(Cell& cell, Record access) const {
    Record* place = nullptr;
    int best = 0;
    for (Record& earlier : cell) {
      if (earlier.differs_only_in_bytes(access)) {
        earlier.add_bytes(access.bytes());
        return;
      }
      const int score = expendability(earlier, access);
      if (score > best || (score == best && score != 5)) {
        best = score;
        place = &earlier;
      }
    }
    *place = access;
  }

  Block& block_;
  const BlockOrdering& ordering_;
  RaceSites& sites_;
  EqualStores equal_stores_{ordering_};
};

}  // namespace gpux::detail::host::check
