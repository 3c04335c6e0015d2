#include "compare.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

#include "explain.hpp"

namespace difftest {
namespace {

constexpr std::uint64_t kernels_per_module = 16;

/// How much of whole outputs a recording may hold.
constexpr std::size_t most_kept_words = std::size_t{16} << 20;

using Outcome = gpux::Expected<Output>;

bool agree(const Outcome& expected, const Outcome& actual) {
  return expected && actual && expected->digest == actual->digest;
}

std::vector<std::string> findings_of(const TestKernel& kernel, const Outcome& expected, const Outcome& actual) {
  if (!expected) return {"the reference failed: " + expected.error().message()};
  if (!actual) return {"the subject failed: " + actual.error().message()};
  std::vector<std::string> findings;
  if (expected->words && actual->words) findings = explain(kernel, *expected->words, *actual->words);
  if (findings.empty())
    findings.emplace_back("the digest differs; to see where, compare with the side that was recorded");
  return findings;
}

class Comparer {
 public:
  Comparer(const Comparison& comparison, const std::function<void(const Difference&)>& report)
      : comparison_(comparison), report_(report) {}

  Recording run() && {
    std::vector<std::jthread> helpers;
    for (unsigned job = 1; job < comparison_.jobs; ++job) helpers.emplace_back([this] { work(); });
    work();
    helpers.clear();
    return std::move(recording_);
  }

 private:
  void work() {
    for (std::uint64_t done = 0; (done = next_.fetch_add(kernels_per_module)) < comparison_.count;) {
      compare_module(comparison_.first_seed + done, std::min(kernels_per_module, comparison_.count - done));
    }
  }

  void compare_module(std::uint64_t first_seed, std::uint64_t count) {
    const std::vector kernels = generate_many(comparison_.generate, first_seed, count);
    const auto expected = comparison_.reference(kernels);
    const auto actual = comparison_.subject(kernels);
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      const bool differs = !agree(expected[i], actual[i]);
      record(kernels[i], expected[i], differs);
      if (!differs) continue;
      Difference difference{kernels[i].name, look_closer(first_seed + i)};
      if (difference.findings.empty()) difference.findings = findings_of(kernels[i], expected[i], actual[i]);
      const std::scoped_lock lock(mutex_);
      report_(difference);
    }
  }

  /// Runs the kernel again with every operand logged. That may make the difference vanish.
  std::vector<std::string> look_closer(std::uint64_t seed) {
    const TestKernel kernel = comparison_.generate(seed, Logging::everything);
    const Outcome expected = comparison_.reference({&kernel, 1}).front();
    const Outcome actual = comparison_.subject({&kernel, 1}).front();
    record(kernel, expected, true);
    if (!expected || !actual || !expected->words || !actual->words) return {};
    return explain(kernel, *expected->words, *actual->words);
  }

  void record(const TestKernel& kernel, const Outcome& outcome, bool whole) {
    if (!outcome) return;
    const std::scoped_lock lock(mutex_);
    whole = whole && kept_words_ + kernel.output_words <= most_kept_words;
    if (whole) kept_words_ += kernel.output_words;
    recording_.add(kernel, whole ? *outcome : Output{outcome->digest});
  }

  const Comparison& comparison_;
  const std::function<void(const Difference&)>& report_;
  std::atomic<std::uint64_t> next_ = 0;
  std::mutex mutex_;
  Recording recording_;
  std::size_t kept_words_ = 0;
};

}  // namespace

Recording compare(const Comparison& comparison, const std::function<void(const Difference&)>& report) {
  return Comparer(comparison, report).run();
}

}  // namespace difftest
