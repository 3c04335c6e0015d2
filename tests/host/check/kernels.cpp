// What a checked host device finds inside kernels, and what it lets pass.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/core/read_file.hpp>
#include <gpux/gpux.hpp>
#include <gpux/host/check/kernel/clock.hpp>

namespace gpux::test {
namespace {

using Action = Finding::Action;

/// Runs a kernel with the parameters that twins.cu describes.
std::optional<Error> fault_of(const Source& source, std::string_view name, const Launch& shape, bool bug,
                              Host::Options options = {}) {
  options.check = true;
  options.on_print = [](std::string_view) {};
  const auto device = Platform<Host>::open(options).value().device(0).value();
  auto stream = device.create_stream().value();
  std::vector<int> values(1024);
  const auto zeros = stream.upload(values).value();
  std::iota(values.begin(), values.end(), 0);
  const auto in = stream.upload(values).value();
  const auto out = allocate<int>(stream, values.size()).value();
  stream.launch(device.load(source).value().kernel(name).value(), shape, in, zeros, out, bug ? 1 : 0).value();
  const Status status = stream.sync();
  return status ? std::nullopt : std::optional(status.error());
}

std::optional<Error> run_twin(std::string_view name, bool bug, const Host::Options& options = {}) {
  return fault_of(Source::file("tests/host/check/twins.ptx"), name, {.grid = 4, .block = 64}, bug, options);
}

Error bug_of(std::string_view name) { return run_twin(name, true).value(); }

std::string message_of(const std::optional<Error>& error) { return error ? error->message() : ""; }

/// Whether the party's source line holds `code`.
bool is_at(const Finding::Party& party, std::string_view code) {
  const std::string source = detail::read_file("tests/host/check/twins.cu").value();
  std::size_t begin = 0;
  for (unsigned line = 1; line < party.source_line; ++line) begin = source.find('\n', begin) + 1;
  return party.source_file == "twins.cu" && source.find(code, begin) < source.find('\n', begin);
}

struct Twin {
  std::string name;
  FaultKind kind;
  std::string_view mentioning;
};

void check_twins(const std::vector<Twin>& twins) {
  for (const Twin& twin : twins) {
    CAPTURE(twin.name);
    CHECK(message_of(run_twin(twin.name, false)) == "");
    const std::optional<Error> fault = run_twin(twin.name, true);
    const std::string message = message_of(fault);
    CAPTURE(message);
    CHECK((fault && fault->finding()->kind == twin.kind));
    CHECK(message.find(twin.mentioning) != std::string::npos);
    CHECK(message_of(run_twin(twin.name, true, {.threads = 3})) == message);
  }
}

TEST_CASE("each race is found, the same on each run, and its correct twin passes") {
  constexpr FaultKind race = FaultKind::race;
  check_twins({{"barrier", race, "without a barrier to"},
               {"barrier_before_reuse", race, "write of 4 bytes at offset 0"},
               {"syncwarp", race, "__syncwarp"},
               {"named_barrier", race, "named_barrier::tile"},
               {"bytes", race, "write of 1 byte at offset 6"},
               {"equal_stores", race, "the other is a write"},
               {"equal_stores_then_read", race, "thread (32,0,0)"},
               {"fence", race, "a fence and a flag"},
               {"fence_scope", race, "a fence and a flag"},
               {"atomic_scope", race, "a scope wider than the block"},
               {"lock", race, "read of 4 bytes at offset 4"},
               {"volatile_flag", race, "(argument 2)"},
               {"volatile_warp_sum", race, "volatile_warp_sum::tile"},
               {"compare_and_swap_loop", race, "atomic update"},
               {"rare_maximum", race, "the other is a read"},
               {"copy_wait", race, "by cp.async is read before a wait"},
               {"copy_over_readers", race, "the other is a read"},
               {"mbarrier_wait", race, "mbarrier_wait::tile"}});
}

TEST_CASE("each use of uninitialised data is found, and padding passes") {
  constexpr FaultKind uninitialized = FaultKind::uninitialized;
  check_twins({{"unset_sum", uninitialized, "is stored in global memory"},
               {"unset_last_copied", uninitialized, "offset 252"},
               {"unset_first_copied", uninitialized, "offset 0"},
               {"unset_result_copied", uninitialized, "offset 20"},
               {"unset_global_copied", uninitialized, "copies a value that nothing has written"},
               {"unset_branch", uninitialized, "decides a branch"},
               {"unset_in_recursion", uninitialized, "local memory"},
               {"unset_index", uninitialized, "is used as an address"},
               {"unset_printed", uninitialized, "is printed"},
               {"unset_heap", uninitialized, "offset 28 of a 32-byte block of the device heap"},
               {"unset_counter", uninitialized, "atomic"},
               {"unset_bitmap", uninitialized, "atomic"},
               {"bitmap_set_and_cleared", uninitialized, "offset 400"},
               {"padding", uninitialized, "copies a value"},
               {"wide_padding", uninitialized, "copies a value"},
               {"bit_fields", uninitialized, "decides a branch"}});
}

TEST_CASE("each overrun and misuse of the heap is found") {
  constexpr FaultKind out_of_bounds = FaultKind::out_of_bounds;
  check_twins({{"shared_overrun", out_of_bounds, "past the end of a 256-byte shared variable shared_overrun::first"},
               {"shared_far_overrun", out_of_bounds, "2544 bytes past the end"},
               {"constant_overrun", out_of_bounds, "past the end of a 16-byte constant variable primes"},
               {"local_overrun_in_callee", out_of_bounds, "past the end of a 32-byte local frame"},
               {"heap_overrun", out_of_bounds, "past the end of a 20-byte block of the device heap"},
               {"use_after_free", out_of_bounds, "use after free"},
               {"double_free", out_of_bounds, "already freed"}});
}

TEST_CASE("divergent barriers and wrong masks are found") {
  check_twins({{"divergent_barrier", FaultKind::barrier, "different __syncthreads"},
               {"mask_without_caller", FaultKind::barrier, "leaves out lane 16"},
               {"mask_without_source", FaultKind::barrier, "reads a lane that its mask leaves out"},
               {"mask_too_wide", FaultKind::deadlock, "threads 0-15, 32-47 wait"}});
}

TEST_CASE("a race names both accesses, their threads, blocks and lines, the buffer and the argument") {
  const Finding finding = *bug_of("fence").finding();
  CHECK(finding.memory == Finding::Memory{"buffer", 4096, 0, 3});
  REQUIRE(finding.parties.size() == 2);
  const Finding::Party& reader = finding.parties[0];
  const Finding::Party& writer = finding.parties[1];
  CHECK(reader.action == Action::read);
  CHECK(reader.bytes == 4);
  CHECK(reader.work == "fence");
  CHECK(reader.thread == Dim3(0, 0, 0));
  CHECK(reader.block == Dim3(3, 0, 0));
  CHECK(is_at(reader, "out[thread()]"));
  CHECK(writer.action == Action::write);
  CHECK(writer.block == Dim3(0, 0, 0));
  CHECK(is_at(writer, "out[blockIdx.x] ="));
  CHECK(writer.instruction.starts_with("st.global"));
  CHECK(writer.ptx_line < reader.ptx_line);
}

TEST_CASE("an inlined intrinsic is reported at the line that calls it") {
  CHECK(is_at(bug_of("atomic_scope").finding()->parties.front(), "atomicAdd_block"));
}

TEST_CASE("an uninitialised value names its use, and then its load") {
  const Finding finding = *bug_of("unset_heap").finding();
  CHECK(finding.memory == Finding::Memory{"block of the device heap", 32, 28});
  REQUIRE(finding.parties.size() == 2);
  CHECK(is_at(finding.parties[0], "out[element()] = sum"));
  CHECK(is_at(finding.parties[1], "values[count - 1]"));
}

TEST_CASE("a divergent barrier names a thread at each") {
  const Finding finding = *bug_of("divergent_barrier").finding();
  REQUIRE(finding.parties.size() == 2);
  CHECK(finding.parties[0].action == Action::wait);
  CHECK(finding.parties[0].thread != finding.parties[1].thread);
  CHECK(finding.parties[0].source_line != finding.parties[1].source_line);
}

Source kernel_of(const std::string& statements) {
  return Source::ptx(
      ".version 8.4 .target sm_80 .address_size 64\n"
      ".entry k(.param .u64 in, .param .u64 zeros, .param .u64 out, .param .u32 bug) {\n"
      ".reg .pred p; .reg .b32 tid, a, b; .reg .b64 x; .shared .align 4 .b32 words[4];\n"
      "mov.u32 tid, %tid.x; ld.param.u64 x, [zeros];\n" +
      statements + "}");
}

TEST_CASE("the time limit ends an endless kernel") {
  const Source endless = kernel_of("again: ld.volatile.global.u32 a, [x]; setp.eq.u32 p, a, 0; @p bra again;");
  const Error error =
      fault_of(endless, "k", {.grid = 1, .block = 1}, false, {.time_limit = std::chrono::milliseconds(10)}).value();
  CHECK(error.finding()->kind == FaultKind::time_limit);
  CHECK(error.finding()->parties.front().ptx_line == 5);
}

TEST_CASE("a comparison is undefined exactly when the undefined bits could change it") {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const auto draw = [&] { return static_cast<std::uint32_t>(random()) & 0x8000'0007; };
    const std::uint32_t undefined = draw();
    const std::uint32_t known = draw() & ~undefined;
    const std::uint32_t other = draw();
    const std::size_t test = random() % 3;
    const auto holds = [&](std::uint32_t value) {
      return std::array{value == other, value < other, static_cast<int>(value) < static_cast<int>(other)}[test];
    };
    bool varies = false;
    for (std::uint32_t bits = undefined; bits != 0; bits = (bits - 1) & undefined)
      varies |= holds(known | bits) != holds(known);
    const std::string text = "ld.shared.u32 a, [words]; and.b32 a, a, " + std::to_string(undefined) +
                             "; or.b32 a, a, " + std::to_string(known) + "; mov.b32 b, " + std::to_string(other) +
                             "; setp." + std::array{"eq.u32", "lt.u32", "lt.s32"}[test] +
                             " p, a, b; @p st.global.u32 [x], 1;";
    CAPTURE(text);
    CHECK(fault_of(kernel_of(text), "k", {.grid = 1, .block = 1}, false).has_value() == varies);
  }
}

/// Single threads load and store bytes of shared memory, between barriers of the block and of warps.
class RandomProgram {
 public:
  explicit RandomProgram(std::mt19937& random) {
    for (unsigned step = 1; step <= 8; ++step) {
      const auto choice = random() % 8;
      const unsigned thread = std::array{0U, 1U, 32U}[random() % 3];
      const unsigned size = 1U << random() % 3;
      const auto offset = static_cast<unsigned>(random() % (8 / size) * size);
      choice < 2 ? synchronise(choice == 0) : access({thread, offset, size, choice < 5}, step);
    }
  }

  std::string text = "st.shared.u32 [words], 0; st.shared.u32 [words+4], 0; bar.sync 0;\n";
  bool has_race = false;
  /// Whether each word had no more accesses between barriers than the checker remembers.
  bool is_sparse = true;

 private:
  struct Access {
    unsigned thread;
    unsigned offset;
    unsigned size;
    bool writes;
    bool is_behind_syncwarp = false;
  };

  void synchronise(bool whole_block) {
    text += whole_block ? "bar.sync 0;\n" : "bar.warp.sync -1;\n";
    if (whole_block) open_.clear();
    for (Access& access : open_) access.is_behind_syncwarp = true;
  }

  /// Each store has a value of its own.
  void access(const Access& next, unsigned step) {
    const std::string type = ".shared.u" + std::to_string(8 * next.size);
    const std::string address = "[words+" + std::to_string(next.offset) + ']';
    const std::string value = std::to_string(step * 0x0101'0101U >> (32 - 8 * next.size));
    text += "setp.eq.u32 p, tid, " + std::to_string(next.thread) + "; @p " +
            (next.writes ? "st" + type + ' ' + address + ", " + value : "ld" + type + " a, " + address) + ";\n";
    for (const Access& earlier : open_) {
      const bool overlaps = earlier.offset < next.offset + next.size && next.offset < earlier.offset + earlier.size;
      const bool is_ordered =
          earlier.thread == next.thread || (earlier.is_behind_syncwarp && earlier.thread / 32 == next.thread / 32);
      has_race |= overlaps && (earlier.writes || next.writes) && !is_ordered;
    }
    is_sparse &= std::ranges::count(open_, next.offset / 4, [](const Access& other) { return other.offset / 4; }) <= 3;
    open_.push_back(next);
  }

  std::vector<Access> open_;  // Since the last barrier of the block.
};

TEST_CASE("a race is found exactly when two threads conflict and no barrier orders them") {
  std::mt19937 random(2);
  std::array<int, 2> seen{};
  for (int round = 0; round < 300; ++round) {
    const RandomProgram program(random);
    if (program.has_race && !program.is_sparse) continue;
    CAPTURE(program.text);
    const std::optional<Error> fault = fault_of(kernel_of(program.text), "k", {.grid = 1, .block = 64}, false);
    CHECK(fault.has_value() == program.has_race);
    CHECK((!fault || fault->finding()->kind == FaultKind::race));
    ++seen[program.has_race ? 1 : 0];
  }
  CHECK(std::ranges::min(seen) > 50);
}

TEST_CASE("a clock tells what a plain vector clock does") {
  using detail::host::check::Clock;
  using detail::host::check::Time;
  constexpr unsigned height = 3;
  constexpr std::uint32_t threads = 2 << 10;
  struct Pair {
    Clock clock;
    std::vector<Time> plain = std::vector<Time>(threads);
  };
  std::mt19937 random(3);
  std::array<Pair, 4> pairs;
  for (Time time = 1; time <= 200; ++time) {
    Pair fresh;
    const auto thread = static_cast<std::uint32_t>(random() % threads) & 0x47F;
    const unsigned level = random() % 8 == 0 ? 2 : 1;
    const std::uint32_t children = random() % 4 == 0 ? ~0U : static_cast<std::uint32_t>(random()) | 1;
    fresh.clock = Clock::of(thread, height, level, children, time);
    for (std::uint32_t other = 0; other < threads; ++other) {
      const bool is_below = other >> 5 * level == thread >> 5 * level;
      if (is_below && (children >> (other >> 5 * (level - 1) & 31) & 1) != 0) fresh.plain[other] = time;
    }
    const Pair& from = random() % 2 == 0 ? fresh : pairs[random() % pairs.size()];
    Pair& to = pairs[random() % pairs.size()];
    to.clock = join(to.clock, from.clock);
    std::ranges::transform(to.plain, from.plain, to.plain.begin(), std::ranges::max);
    std::vector<Time> told(threads);
    for (std::uint32_t other = 0; other < threads; ++other) told[other] = to.clock.at(other, height);
    REQUIRE(told == to.plain);
  }
}

}  // namespace
}  // namespace gpux::test
