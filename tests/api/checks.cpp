// What a checked host device finds between streams and about buffers, and line coverage.
#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <ranges>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <gpux/core/read_file.hpp>
#include <gpux/host/lcov.hpp>

#include "support/eventually.hpp"
#include "support/fixture.hpp"
#include "support/gate.hpp"
#include "support/own_process.hpp"

namespace gpux::test {
namespace {

struct Checked : Fixture {
  Checked() : Fixture({.check = true}) { stream.sync().value(); }

  Stream<> other = device.create_stream().value();
  Event<> event = device.create_event().value();
  Kernel<> add = kernel("add");
  Buffer<int> values = stream.upload(Ints(32, 0)).value();
  HostBuffer<int> pinned = allocate_pinned<int>(device, 32).value();
};

TEST_CASE_FIXTURE(Checked, "a race names both kernels, their streams, the buffer and the argument") {
  stream.launch(add, one_warp, values, 1).value();
  SUBCASE("at once") {}
  SUBCASE("long after") { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }
  other.launch(add, one_thread, values.subspan(5), 1).value();
  const Status found = device.sync();
  REQUIRE(fails(found, Errc::kernel_fault,
                "[stream-race] nothing orders two streams' uses of offset 20 of a 128-byte buffer"));
  CHECK(fails(found, Errc::kernel_fault, "written by add (argument 1) on stream 2, first at kernels.cu:"));
  CHECK(fails(found, Errc::kernel_fault, "record an event on stream 1 and have stream 2 wait for it"));
  const Finding& finding = *found.error().finding();
  CHECK(finding.kind == FaultKind::stream_race);
  CHECK(finding.parties.size() == 2);
  CHECK(finding.memory == Finding::Memory{"buffer", 128, 20, 1});
}

TEST_CASE_FIXTURE(Checked, "each way of waiting orders two streams") {
  stream.launch(add, one_warp, values, 1).value();
  stream.record(event).value();
  std::atomic<bool> called = false;
  SUBCASE("an event wait") { other.wait(event).value(); }
  SUBCASE("a stream's sync") { stream.sync().value(); }
  SUBCASE("an event's sync") { event.sync().value(); }
  SUBCASE("the device's sync") { device.sync().value(); }
  SUBCASE("a download") { stream.download(values.first(1)).value(); }
  SUBCASE("polling the stream") {
    REQUIRE(eventually([&] { return stream.is_done().value(); }));
  }
  SUBCASE("polling the event") {
    REQUIRE(eventually([&] { return event.is_done().value(); }));
  }
  SUBCASE("a callback that tells the host") {
    stream.add_callback([&](const Status&) { called = true; }).value();
    REQUIRE(eventually([&] { return called.load(); }));
  }
  other.launch(add, one_warp, values, 1).value();
  CHECK(other.download(values).value() == Ints(32, 2));
}

TEST_CASE_FIXTURE(Checked, "a callback that waits for the host orders what follows it") {
  Gate gate(other);
  other.fill(values, 2).value();
  stream.fill(values, 1).value();
  stream.sync().value();
  gate.open();
  CHECK(other.download(values).value() == Ints(32, 2));
}

TEST_CASE_FIXTURE(Checked, "the library's own waits order nothing") {
  stream.fill(values, 1).value();
  const std::size_t free = device.memory()->free;
  stream.fill(allocate<int>(stream, 1).value(), 0).value();
  REQUIRE(eventually([&] { return device.memory()->free == free; }));
  other.fill(values, 2).value();
  CHECK(fails(other.sync(), Errc::kernel_fault, "[stream-race]"));
}

TEST_CASE_FIXTURE(Checked, "streams may share a buffer that they read, or write apart") {
  const auto x = stream.upload(std::vector<float>(16, 1)).value();
  const auto y = stream.upload(std::vector<float>(32, 0)).value();
  stream.sync().value();
  stream.launch(kernel("saxpy"), one_warp, 1.0F, x, y.first(16), 16).value();
  other.launch(kernel("saxpy"), one_warp, 1.0F, x, y.last(16), 16).value();
  CHECK(device.sync().has_value());
}

TEST_CASE_FIXTURE(Checked, "memory from a stream is ready only in that stream's order") {
  other.fill(allocate<int>(device, 1).value(), 0).value();
  stream.fill(allocate<int>(device.create_stream().value(), 1).value(), 0).value();
  const auto later = allocate<int>(stream, 1).value();
  other.sync().value();
  other.fill(later, 0).value();
  CHECK(fails(other.sync(), Errc::kernel_fault, "allocated in the order of stream 1"));
}

/// Gives a checked device random commands, and works out from the graph of their order whether two of them race.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {
    for (Stream<>& stream : streams_) stream = device_.create_stream().value();
    for (Event<>& event : events_) event = device_.create_event().value();
  }

  /// Whether the model, and then the checker, finds a race.
  std::pair<bool, bool> run() {
    while (!races_ && accesses_.size() < 6) step();
    return {races_, fails(device_.sync(), Errc::kernel_fault, "[stream-race]")};
  }

 private:
  using Before = std::bitset<16>;  // Of accesses.
  struct Access {
    std::size_t begin;
    std::size_t end;
    bool writes;
  };

  void step() {
    const std::size_t stream = random_() % streams_.size();
    const std::size_t event = random_() % events_.size();
    before_stream_[stream] |= before_host_;
    switch (random_() % 8) {
      case 0:
      case 1:
        streams_[stream].record(events_[event]).value();
        before_event_[event] = before_stream_[stream];
        break;
      case 2:
      case 3:
        streams_[stream].wait(events_[event]).value();
        before_stream_[stream] |= before_event_[event];
        break;
      case 4:
        events_[event].sync().value();
        before_host_ |= before_event_[event];
        break;
      default: access(stream);
    }
  }

  void access(std::size_t stream) {
    const std::size_t begin = random_() % 60;
    const Access next{begin, begin + 1 + random_() % 8, random_() % 2 == 0};
    const Span<char> span = bytes_.subspan(begin, next.end - begin);
    (next.writes ? streams_[stream].fill(span, 0)
                 : streams_[stream].copy(span, allocate<char>(device_, span.size()).value()))
        .value();
    for (std::size_t i = 0; i < accesses_.size(); ++i) {
      const Access& earlier = accesses_[i];
      races_ = races_ || (!before_stream_[stream][i] && (earlier.writes || next.writes) && earlier.begin < next.end &&
                          next.begin < earlier.end);
    }
    before_stream_[stream].set(accesses_.size());
    accesses_.push_back(next);
  }

  std::mt19937 random_;
  Device<> device_ = Platform<>::open({.check = true})->device(0).value();
  Buffer<char> bytes_ = allocate<char>(device_, 70).value();
  std::array<Stream<>, 3> streams_;
  std::array<Event<>, 2> events_;
  std::array<Before, 3> before_stream_;
  std::array<Before, 2> before_event_;
  Before before_host_;
  std::vector<Access> accesses_;
  bool races_ = false;
};

TEST_CASE("a race is found exactly when two commands conflict and no path orders them") {
  int races = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    const auto [expected, found] = RandomProgram(seed).run();
    REQUIRE(found == expected);
    races += expected ? 1 : 0;
  }
  CHECK(races > 30);
  CHECK(races < 270);
}

TEST_CASE_FIXTURE(Checked, "the checker's memory stays flat, with waits or without") {
  const auto work = [&] {
    for (int i = 0; i < 3000; ++i) {
      auto brief = device.create_stream().value();
      stream.fill(values.subspan(static_cast<std::size_t>(i) % 32), i).value();
      brief.copy(pinned, allocate<int>(brief, 32).value()).value();
      brief.sync().value();
      // A pending release keeps its streams, and clocks stay as long as the most streams that were alive at once. So
      // the reaper's thread must not lag. To the checker, this is no wait.
      if (i % 8 == 7) detail::Access::state(device)->reaper.flush();
    }
    device.memory().value();
    return mallinfo2().uordblks;
  };
  std::ranges::fill(pinned, 0);
  work();
  const std::size_t settled = work();  // The quarantine is full by now.
  CHECK(work() < settled + 200'000);
}

TEST_CASE_FIXTURE(Checked, "refilling pinned memory before its copy is known to be done is found") {
  std::ranges::fill(pinned, 1);
  stream.copy(pinned, values).value();
  SUBCASE("at once") { pinned[31] = 2; }
  SUBCASE("long after") {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    pinned[31] = 2;
  }
  SUBCASE("for the next copy, and back") {
    pinned[31] = 2;
    stream.copy(pinned, values).value();
    pinned[31] = 1;
  }
  SUBCASE("before dropping it") {
    pinned[31] = 2;
    pinned = {};
  }
  CHECK(fails(stream.sync(), Errc::kernel_fault, "[stream-race] the host changed pinned memory"));
}

TEST_CASE_FIXTURE(Checked, "pinned memory may change in stream order, or after a wait") {
  const auto refill = [&](int value) { std::ranges::fill(pinned, value); };
  for (int i = 0; i < 50; ++i) {
    refill(1);
    stream.copy(pinned, values).value();
    stream.launch(add, one_warp, pinned, 1).value();
    stream.copy(pinned, values).value();
    stream.add_callback([&](const Status&) { refill(3); }).value();
    stream.copy(pinned, values).value();
    stream.record(event).value();
    stream.fill(pinned.first(1), 4).value();
    event.sync().value();
    pinned[1] = 5;
    REQUIRE(stream.download(values).value() == Ints(32, 3));
  }
}

TEST_CASE_FIXTURE(Checked, "a download into a registered range is the device's write") {
  Ints range(32, 1);
  const auto registered = register_memory(device, range).value();
  stream.copy(registered, values).value();
  stream.launch(add, one_warp, values, 1).value();
  CHECK(stream.copy(values, range).has_value());
  stream.launch(add, one_warp, registered, 1).value();
  CHECK(fails(other.copy(values, range), Errc::kernel_fault, "two streams"));
}

TEST_CASE_FIXTURE(Checked, "copies carry what is initialised and what is not") {
  const auto fresh = allocate<int>(stream, 32).value();
  stream.fill(fresh.first(8), 1).value();
  stream.copy(Ints(8, 1), fresh.subspan(8, 8)).value();
  stream.copy(fresh, values).value();
  stream.launch(add, {.grid = 1, .block = 16}, values, 1).value();
  CHECK(stream.download(values).value()[15] == 2);
  stream.launch(add, {.grid = 1, .block = 17}, values, 1).value();
  CHECK(fails(stream.sync(), Errc::kernel_fault, "[uninitialized]"));
}

TEST_CASE_FIXTURE(Checked, "a launch after a buffer is dropped sees it freed, and one before does not") {
  int* const address = values.address();
  Gate gate(stream);
  stream.launch(add, one_warp, address, 1).value();
  stream.copy(values, pinned).value();
  values = {};
  SUBCASE("while its release is pending") {}
  SUBCASE("after other allocations") {
    gate.open();
    device.sync().value();
    values = stream.upload(Ints(32, 0)).value();
  }
  stream.launch(add, one_warp, address, 1).value();
  {
    const Gate opened = std::move(gate);
  }
  CHECK(fails(stream.sync(), Errc::kernel_fault, "freed"));
  CHECK(pinned[0] == 1);
}

TEST_CASE_FIXTURE(Checked, "a far overrun lands in no other buffer") {
  struct Job {
    const int* from;
    std::uintptr_t to;
    short count;
  };
  const auto far = reinterpret_cast<std::uintptr_t>(values.address()) + 500'000;
  stream.launch(kernel("run_job"), one_thread, Job{values.address(), far, 1}).value();
  CHECK(fails(stream.sync(), Errc::kernel_fault, "499872 bytes past the end of a 128-byte buffer"));
}

struct CoverageFile {
  CoverageFile() = default;
  CoverageFile(const CoverageFile&) = delete;
  CoverageFile& operator=(const CoverageFile&) = delete;
  ~CoverageFile() { std::filesystem::remove(path); }

  [[nodiscard]] Device<> launch_add() const {
    const auto device = Platform<>::open({.coverage = path})->device(0).value();
    auto stream = device.create_stream().value();
    const auto values = stream.upload(Ints(32, 0)).value();
    stream.launch(device.load(Source::file(kernels_path))->kernel("add").value(), one_warp, values, 1).value();
    device.sync().value();
    return device;
  }

  /// The highest and the lowest count of any line of the kernels.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> extremes() const {
    detail::host::LineCounts counts;
    detail::host::add_lcov(detail::read_file(path).value(), counts).value();
    const auto [low, high] = std::ranges::minmax(counts.at("kernels.cu") | std::views::values);
    return {high, low};
  }

  std::filesystem::path path = std::filesystem::temp_directory_path() / ("gpux coverage " + std::to_string(getpid()));
};

TEST_CASE("parallel processes add up their coverage though they exit with a live device") {
  if (ran_in_own_process()) return;
  const CoverageFile file;
  for (int i = 0; i < 8; ++i) {
    if (fork() != 0) continue;
    const Device<> live = file.launch_add();
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  }
  for (int status = 0; wait(&status) > 0;) CHECK(status == 0);
  const auto [high, low] = file.extremes();
  CHECK(high == 8 * 32);
  CHECK(low == 0);
  static_cast<void>(file.launch_add());
  CHECK(file.extremes().first == 9 * 32);
}

TEST_CASE_FIXTURE(CoverageFile, "a file that is not gpux's coverage is refused, and left as it was") {
  for (const std::string text : {"notes\n", "SF:a.cu\nDA:1,2\n", "SF:a.cu\nDA:1,x\nend_of_record\n", "DA:1,2\n"}) {
    std::ofstream(path) << text;
    CHECK(fails(Platform<>::open({.coverage = path})->device(0), Errc::io_failed, path.string()));
    CHECK(detail::read_file(path).value() == text);
  }
  CHECK(fails(Platform<>::open({.coverage = path / "below"})->device(0), Errc::io_failed));
}

TEST_CASE("lcov text is read back, and a file's name stays one line") {
  const detail::host::LineCounts counts{{detail::host::lcov_file_name("a b\nDA:1,1.cu"), {{3, 0}, {4, 7}}}};
  const std::string text = detail::host::to_lcov(counts);
  CHECK(text == "TN:\nSF:a b?DA:1,1.cu\nDA:3,0\nDA:4,7\nLF:2\nLH:1\nend_of_record\n");
  detail::host::LineCounts read;
  detail::host::add_lcov(text, read).value();
  CHECK(read == counts);
}

}  // namespace
}  // namespace gpux::test
