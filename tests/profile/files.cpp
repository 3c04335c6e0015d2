// A trace's file: many writers, bad paths, and programs that end badly.
#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <set>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <gpux/core/environment.hpp>
#include <gpux/core/read_file.hpp>
#include <gpux/gpux.hpp>

#include "profile/trace_reader.hpp"
#include "support/fixture.hpp"
#include "support/own_process.hpp"

namespace gpux::test {
namespace {

namespace fs = std::filesystem;

void launch_nothing(Fixture& fixture, int count) {
  for (int i = 0; i < count; ++i) fixture.stream.launch(fixture.kernel("nothing"), one_thread).value();
}

void run_traced(const fs::path& path) {
  Fixture fixture({.trace = path});
  launch_nothing(fixture, 1);
}

/// Runs the current test again, where `is_child` holds and `GPUX_TRACE` is set.
pid_t start_child(const fs::path& trace) {
  const std::string test = doctest::getContextOptions()->currentTest->m_name;
  return start_program({"/proc/self/exe", "--test-case=" + test, "--minimal"},
                       {"GPUX_TEST_TRACED=1", "GPUX_TRACE=" + trace.string()});
}

bool is_child() { return !detail::environment("GPUX_TEST_TRACED").empty(); }

TEST_CASE("processes and platforms share a trace") {
  const auto work = [](const DefaultBackend::Options& options) {
    Fixture fixture(options);
    for (int round = 0; round < 20; ++round) {
      launch_nothing(fixture, 5);
      fixture.device.sync().value();
    }
  };
  if (is_child()) {
    work({});
    work({.trace = ""});
    return;
  }
  const TemporaryTrace trace;
  const std::vector children{start_child(trace.path()), start_child(trace.path())};
  auto other = std::async(std::launch::async, [&] { work({.trace = trace.path()}); });
  work({.trace = trace.path()});
  other.get();
  for (const pid_t child : children) CHECK(wait_status(child) == 0);

  const TraceEvents events = trace.read();
  std::multiset<std::int64_t> devices;
  for (const TraceEvent& event : events) devices.insert(event.device_id);
  CHECK(events.size() == 400);
  CHECK(std::ranges::all_of(devices, [&](std::int64_t device) { return devices.count(device) == 100; }));
}

TEST_CASE("a trace is complete when a program exits with its objects alive") {
  if (is_child()) {
    static Fixture lasting;
    Fixture never_dropped;
    launch_nothing(lasting, 2);
    launch_nothing(never_dropped, 3);
    never_dropped.stream.sync().value();
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  }
  const TemporaryTrace trace;
  CHECK(wait_status(start_child(trace.path())) == 0);
  CHECK(trace.read().named("nothing").size() == 5);
}

TEST_CASE("a trace shows a faulting kernel though the program is killed at once") {
  if (is_child()) {
    Fixture fixture;
    launch_nothing(fixture, 1);
    fixture.device.sync().value();
    fixture.stream.launch(fixture.kernel("give_up"), one_thread).value();
    if (fails(fixture.stream.sync(), Errc::kernel_fault)) kill(getpid(), SIGKILL);
    return;
  }
  const TemporaryTrace trace;
  CHECK(wait_status(start_child(trace.path())) == SIGKILL);
  const TraceEvents events = trace.read();
  CHECK(events.only("nothing").is_timed);
  CHECK(events.only("give_up").start >= events.only("nothing").end);
  CHECK(events.only("kernel fault").details.find("[trap]") != std::string::npos);
}

TEST_CASE("a trace that was cut short anywhere, or whose writer was killed, can be added to") {
  const TemporaryTrace trace;
  run_traced(trace.path());
  const std::string whole = detail::read_file(trace.path()).value();
  const auto count_after_another_run = [&](const std::string& contents) {
    std::ofstream(trace.path()) << contents;
    run_traced(trace.path());
    return trace.read().size();
  };
  const std::size_t header = whole.find('\n') + 1;
  for (const std::size_t size : {std::size_t{0}, header - 5, header, header + 5, whole.size() - 10}) {
    CHECK_MESSAGE(count_after_another_run(whole.substr(0, size)) == 1, size);
  }
  CHECK(count_after_another_run(whole.substr(0, whole.size() - 1)) == 2);
  const std::string behind = whole.substr(header + 3);
  CHECK(count_after_another_run(whole + behind.substr(0, behind.size() / 2)) == 2);
  CHECK(count_after_another_run(whole + behind.substr(0, behind.size() - 1)) == 2);
}

TEST_CASE("a trace that cannot be written is refused when the platform opens") {
  const TemporaryTrace trace;
  const auto open = [](const fs::path& path) { return Platform<>::open({.trace = path}); };
  CHECK(fails(open(trace.path() / "below"), Errc::io_failed, "cannot write the trace " + trace.path().string()));
  CHECK(fails(open(trace.path().parent_path()), Errc::io_failed, "Is a directory"));

  std::ofstream(trace.path()) << "{\"results\": [1, 2]}\n";
  CHECK(fails(open(trace.path()), Errc::io_failed, "something other than a trace"));
  CHECK(detail::read_file(trace.path()).value() == "{\"results\": [1, 2]}\n");
}

TEST_CASE("a full disk is reported once and harms neither the work nor the trace") {
  if (ran_in_own_process()) return;
  const TemporaryTrace trace;
  Fixture fixture({.trace = trace.path()});
  launch_nothing(fixture, 1);
  fixture.device.sync().value();

  rlimit usual{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit tight{fs::file_size(trace.path()) + 20, usual.rlim_max};
  REQUIRE((std::signal(SIGXFSZ, SIG_IGN) != SIG_ERR));
  REQUIRE(setrlimit(RLIMIT_FSIZE, &tight) == 0);
  for (int round = 0; round < 2; ++round) {
    launch_nothing(fixture, 1);
    fixture.device.sync().value();
  }
  REQUIRE(setrlimit(RLIMIT_FSIZE, &usual) == 0);

  CHECK(fixture.device.profile()->kernel("nothing").count == 3);
  CHECK(trace.read().size() == 1);
  fixture.stream = {};
  fixture.program = {};
  fixture.device = {};
  const std::vector<Error> errors = fixture.unobserved.take();
  REQUIRE(errors.size() == 1);
  CHECK(fails(Status(errors[0]), Errc::io_failed, "profiling: cannot write the trace"));
}

}  // namespace
}  // namespace gpux::test
