#include <optional>
#include <utility>
#include <vector>

#include "generate.hpp"
#include "steps.hpp"
#include "text.hpp"

namespace difftest {
namespace {

constexpr unsigned deepest = 3;
constexpr unsigned most_trips = 4;

/// What is known of the threads that run a stretch of code, and so what it may hold.
struct Scope {
  unsigned depth = 0;
  bool whole_block = false;              ///< All that have not exited: barriers are safe.
  std::optional<std::string> members{};  ///< The lanes that are here: warp-wide instructions are safe.
  std::vector<std::string> ways_out{};   ///< Jumps that no barrier or mask minds.
};

/// The control flow of one function.
class Flow {
 public:
  Flow(KernelWriter& writer, Random& random) : writer_(writer), random_(random), steps_(writer, random) {}

  void write_kernel() {
    Scope scope;
    if (random_.percent(30)) {
      scope.ways_out = {"exit", "ret"};
    } else {
      scope = {.whole_block = true, .members = existing_lanes()};
    }
    for (unsigned count = random_.between(10, 30); count > 0; --count) {
      if (scope.members && random_.percent(2)) scope.members = exit_some(*scope.members);
      write_one(scope);
    }
    steps_.observe_pools();
  }

 private:
  std::string existing_lanes() {
    const unsigned threads = writer_.kernel().block_threads();
    if (threads % 32 == 0) return "-1";
    const Operand mask = writer_.new_register(Domain::i32);
    writer_.line(join("and.b32 %t, %rank, -32; sub.u32 %t, ", threads, ", %t; shl.b32 %t, 1, %t; sub.u32 ", mask.text,
                      ", %t, 1"));
    return mask.text;
  }

  std::string ballot(const std::string& predicate, const std::string& members) {
    const Operand mask = writer_.new_register(Domain::i32);
    writer_.line(join("vote.sync.ballot.b32 ", mask.text, ", ", predicate, ", ", members));
    return mask.text;
  }

  std::string exit_some(const std::string& members) {
    const Operand leaves = steps_.condition();
    std::string staying = ballot("!" + leaves.text, members);
    writer_.line(join("@", leaves.text, " exit"));
    return staying;
  }

  void write_some(const Scope& scope) {
    for (unsigned count = random_.between(1, 4); count > 0; --count) write_one(scope);
  }

  void write_one(const Scope& scope) {
    const unsigned choice = random_.below(100);
    const bool may_nest = scope.depth < deepest;
    if (choice < 10 && may_nest) {
      write_choice(scope);
    } else if (choice < 15 && may_nest && writer_.repeats() <= most_trips) {
      write_loop(scope);
    } else if (choice == 15 && may_nest) {
      write_switch(scope);
    } else if (choice == 16 && may_nest) {
      write_call(scope);
    } else if (choice >= 90 && scope.members) {
      steps_.in_warp(*scope.members);
    } else if (choice >= 85 && scope.whole_block) {
      steps_.in_block();
    } else if (choice >= 92 && !scope.ways_out.empty()) {
      const Operand leaves = steps_.condition();
      writer_.line(join("@", leaves.text, " ", random_.pick(scope.ways_out)));
    } else {
      steps_.alone();
    }
  }

  /// Threads may leave an inner scope without masks for any place that they could reach from the outer one.
  static Scope scattered(const Scope& outer, const std::string& end) {
    Scope inner{.depth = outer.depth + 1, .ways_out = outer.ways_out};
    inner.ways_out.push_back("bra " + end);
    return inner;
  }

  static Scope together(Scope outer) {
    ++outer.depth;
    return outer;
  }

  void write_choice(const Scope& scope) {
    const std::string otherwise = writer_.new_label();
    const std::string end = writer_.new_label();
    Operand taken = steps_.condition();
    Scope first = scattered(scope, end);
    Scope second = first;
    if (scope.whole_block && random_.percent(25)) {
      writer_.line(join("mov.u32 %t, %ctaid.x; setp.eq.u32 ", taken.text, ", %t, 0"));
      first = second = together(scope);
    } else if (scope.members && random_.percent(60)) {
      first = {.depth = first.depth, .members = ballot(taken.text, *scope.members)};
      second = {.depth = first.depth, .members = ballot("!" + taken.text, *scope.members)};
    }
    writer_.line(join("@!", taken.text, " bra ", otherwise));
    write_some(first);
    const bool has_second = random_.percent(60);
    if (has_second) writer_.line("bra " + end);
    writer_.place(otherwise);
    if (has_second) write_some(second);
    writer_.place(end);
  }

  void write_loop(const Scope& scope) {
    const Operand left = writer_.new_register(Domain::i32);
    const bool is_uniform = random_.percent(35);
    const std::string from = is_uniform ? random_.one_of({"%ctaid.x", "%nctaid.x", "2"})
                                        : steps_.any(random_.one_of({Domain::i32, Domain::index})).text;
    writer_.line(join("mov.u32 %t, ", from, "; and.b32 ", left.text, ", %t, ", most_trips - 1));

    const std::string top = writer_.new_label();
    const std::string middle = writer_.new_label();
    const std::string next = writer_.new_label();
    const std::string end = writer_.new_label();
    Scope body = scattered(scope, end);
    body.ways_out.push_back("bra " + next);
    const bool keeps_mask = scope.members && !is_uniform && random_.percent(60);
    if (scope.members && is_uniform) body = together(scope);
    if (keeps_mask) body = {.depth = body.depth, .members = writer_.new_register(Domain::i32).text};
    if (keeps_mask) writer_.line(join("mov.b32 ", *body.members, ", ", *scope.members));
    // A second way in, for whole blocks only: the optimiser gives a warp one counter even if its lanes part here.
    if (!body.members && random_.percent(20)) {
      writer_.line("mov.u32 %t, %ctaid.x; setp.eq.u32 %q, %t, 0; @%q bra " + middle);
    }

    writer_.place(top);
    if (random_.percent(60)) writer_.line(".pragma \"nounroll\"");
    writer_.repeat(most_trips, [&] {
      write_some(body);
      writer_.place(middle);
      write_one(body);
    });
    writer_.place(next);
    writer_.line(join("setp.gt.s32 %q, ", left.text, ", 0; sub.u32 ", left.text, ", ", left.text, ", 1"));
    if (keeps_mask) writer_.line(join("vote.sync.ballot.b32 ", *body.members, ", %q, ", *body.members));
    writer_.line("@%q bra " + top);
    writer_.place(end);
  }

  void write_switch(const Scope& scope) {
    const std::string table = writer_.new_label();
    const std::string end = writer_.new_label();
    const std::array cases{writer_.new_label(), writer_.new_label(), writer_.new_label()};
    writer_.line(join(table, ": .branchtargets ", cases[1], ", ", cases[0], ", ", end, ", ", cases[2]));
    writer_.line(join("and.b32 %t, ", steps_.any(Domain::i32).text, ", 3; brx.idx %t, ", table));
    for (const std::string& label : cases) {
      writer_.place(label);
      write_one(scattered(scope, end));
      if (random_.percent(70)) writer_.line("bra " + end);
    }
    writer_.place(end);
  }

  void write_call(const Scope& scope) {
    const Operand result = steps_.any(Domain::i32);
    const Operand argument = steps_.any(Domain::i32);
    writer_.call(result, argument, [&](const Operand& parameter) {
      Flow callee(writer_, random_);
      const std::string end = writer_.new_label();
      const Operand returned = callee.steps_.any(Domain::i32);
      writer_.line(join("add.s32 ", returned.text, ", ", returned.text, ", ", parameter.text));
      callee.write_some(scattered({.depth = scope.depth}, end));
      writer_.place(end);
      return returned;
    });
  }

  KernelWriter& writer_;
  Random& random_;
  Steps steps_;
};

std::array<unsigned, 3> random_block(Random& random) {
  switch (random.below(5)) {
    case 0:
    case 1: return {32 * random.between(1, 4), 1, 1};
    case 2: return {random.between(1, 150), 1, 1};
    case 3: return {random.one_of({1U, 3U, 8U, 16U, 32U, 33U}), random.between(2, 8), 1};
    default: return {random.between(1, 8), random.between(1, 6), random.between(2, 4)};
  }
}

}  // namespace

TestKernel random_kernel(std::uint64_t seed, Logging logging) {
  Random random(seed);
  const std::array grid{random.between(1, 2), random.one_of({1U, 1U, 1U, 2U}), 1U};
  KernelWriter writer(join("random_", seed), grid, random_block(random), logging);
  Flow(writer, random).write_kernel();
  return std::move(writer).finish();
}

}  // namespace difftest
