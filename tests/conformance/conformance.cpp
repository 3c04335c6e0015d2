// The host backend against a GPU's recorded results, and its faster ways against its definitions.
#include <cfenv>
#include <cstdint>
#include <string>

#include <doctest/doctest.h>

#include <gpux/host.hpp>

#include "compare.hpp"
#include "host_side.hpp"
#include "programs.hpp"
#include "suite.hpp"
#include "support/llvm.hpp"

namespace conformance {
namespace {

using gpux::HostEngine;

difftest::Recording recorded() { return difftest::Recording::read(recorded_folder).value(); }

void check_agreement(const difftest::Comparison& comparison) {
  std::string report;
  difftest::compare(comparison, [&](const difftest::Difference& difference) {
    report += difference.kernel + ": " + difference.findings.front() + '\n';
  });
  CHECK(report == "");
}

void check_sweeps(int threads, HostEngine engine = HostEngine::interpreter) {
  check_agreement({.generate = difftest::sweep_kernel,
                   .reference = difftest::recorded_side(recorded()),
                   .subject = difftest::host_side(threads, engine).value(),
                   .count = difftest::sweeps_per_round()});
}

void check_random_kernels(int threads, std::uint64_t count, HostEngine engine = HostEngine::interpreter) {
  check_agreement({.reference = difftest::recorded_side(recorded()),
                   .subject = difftest::host_side(threads, engine).value(),
                   .count = count});
}

void check_programs(int threads, HostEngine engine = HostEngine::interpreter) {
  const difftest::Recording recording = recorded();
  for (const Program& program : programs()) {
    const difftest::TestKernel test = as_test_kernel(program);
    INFO(test.name);
    const auto device = difftest::open_device<gpux::Host>({.threads = threads, .engine = engine}).value();
    CHECK(run(device, program).value().digest == recording.find(test).value().digest);
  }
}

/// Rounds upward and flushes subnormals, here and on the threads that start meanwhile.
class StrangeFloatingPointMode {
 public:
  StrangeFloatingPointMode() {
    std::fegetenv(&before_);
    std::fesetround(FE_UPWARD);
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040U);
#endif
  }
  StrangeFloatingPointMode(const StrangeFloatingPointMode&) = delete;
  StrangeFloatingPointMode& operator=(const StrangeFloatingPointMode&) = delete;
  ~StrangeFloatingPointMode() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

TEST_CASE("every form of instruction gives the GPU's bits") { check_sweeps(1); }

TEST_CASE("random kernels give the GPU's bits") {
  SUBCASE("on one thread") { check_random_kernels(1, random_kernel_count); }
  SUBCASE("on two threads") { check_random_kernels(2, random_kernel_count / 4); }
}

TEST_CASE("language features, algorithms and each producer's code give the GPU's bits") {
  SUBCASE("on one thread") { check_programs(1); }
  SUBCASE("on two threads") { check_programs(2); }
}

TEST_CASE_FIXTURE(StrangeFloatingPointMode, "the caller's floating-point mode changes no result, and is kept") {
  check_sweeps(2);
  check_programs(2);
  CHECK(std::fegetround() == FE_UPWARD);
}

TEST_CASE("the fast paths agree with the definitions") {
  check_agreement({.reference = difftest::definitions_side().value(),
                   .subject = difftest::host_side(1).value(),
                   .first_seed = random_kernel_count,
                   .count = 200});
}

TEST_SUITE("jit" * doctest::skip(!gpux::test::has_jit())) {
  TEST_CASE_FIXTURE(StrangeFloatingPointMode, "compiled, programs give the GPU's bits, in any floating-point mode") {
    check_programs(2, HostEngine::jit);
    check_programs(1, HostEngine::jit);
  }
}

// These spend their time in libLLVM, so only one build runs them.
TEST_SUITE("jit-long" * doctest::skip(!gpux::test::has_jit())) {
  TEST_CASE("compiled, every form of instruction gives the GPU's bits") { check_sweeps(1, HostEngine::jit); }

  TEST_CASE("compiled, random kernels give the GPU's bits") { check_random_kernels(2, 16, HostEngine::jit); }

  TEST_CASE("the two engines agree") {
    check_agreement({.reference = difftest::host_side(1).value(),
                     .subject = difftest::host_side(1, HostEngine::jit).value(),
                     .first_seed = 10'000,
                     .count = 16});
  }
}

}  // namespace
}  // namespace conformance
