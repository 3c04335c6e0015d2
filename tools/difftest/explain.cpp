#include "explain.hpp"

#include <algorithm>
#include <map>

#include "text.hpp"

namespace difftest {
namespace {

/// Walks through one thread's log.
class LogReader {
 public:
  struct Entry {
    std::uint32_t probe = 0;  ///< 0 after the last.
    std::uint64_t value = 0;
  };

  LogReader(const TestKernel& kernel, const Words& output, unsigned thread)
      : kernel_(kernel), output_(output), at_(kernel.log_begin + 2 * std::size_t{thread}) {}

  Entry next() {
    Entry entry = next_word();
    if (entry.probe > kernel_.probes.size()) return {};
    if (entry.probe > 0 && kernel_.probes[entry.probe - 1].bits == 64) entry.value |= next_word().value << 32;
    return entry;
  }

 private:
  Entry next_word() {
    if (at_ + 1 >= output_.size()) return {};
    const Entry entry{output_[at_ + 1], output_[at_]};
    at_ += 2 * std::size_t{kernel_.threads()};
    return entry;
  }

  const TestKernel& kernel_;
  const Words& output_;
  std::size_t at_;
};

using Findings = std::map<std::uint32_t, std::string>;

void compare_thread(const TestKernel& kernel, unsigned thread, LogReader expected, LogReader actual,
                    Findings& findings) {
  const auto heading = [&](const Probe& probe) { return join(probe.statement, "\n    thread ", thread, ": "); };
  const Probe* previous = nullptr;
  std::string operands;
  bool operands_agree = true;
  for (;;) {
    const auto [number, wanted] = expected.next();
    const auto [actual_number, got] = actual.next();
    if (number != actual_number) {
      const std::uint32_t later = std::max(number, actual_number);
      findings.try_emplace(later, heading(kernel.probes[later - 1]) + "only one side came here next");
      return;
    }
    if (number == 0) return;

    const Probe& probe = kernel.probes[number - 1];
    if (previous == nullptr || previous->statement != probe.statement || (previous->is_result && !probe.is_result)) {
      operands.clear();
      operands_agree = true;
    }
    previous = &probe;
    if (!probe.is_result) {
      operands += join(probe.operand, " = ", hexadecimal(wanted, probe.bits), ", ");
      operands_agree = operands_agree && wanted == got;
    } else if (wanted != got && operands_agree) {
      findings.try_emplace(number, join(heading(probe), operands, probe.operand, " should be ",
                                        hexadecimal(wanted, probe.bits), " but is ", hexadecimal(got, probe.bits)));
    }
  }
}

}  // namespace

std::vector<std::string> explain(const TestKernel& kernel, const Words& expected, const Words& actual) {
  const auto [wanted, got] = std::ranges::mismatch(expected, actual);
  if (wanted == expected.end() && got == actual.end()) return {};

  Findings findings;
  for (unsigned thread = 0; thread < kernel.threads(); ++thread) {
    compare_thread(kernel, thread, {kernel, expected, thread}, {kernel, actual, thread}, findings);
  }
  if (findings.empty())
    return {join("no logged result differs, but word ", wanted - expected.begin(), " of the output does")};
  std::vector<std::string> descriptions;
  for (auto& [probe, description] : findings) descriptions.push_back(std::move(description));
  return descriptions;
}

}  // namespace difftest
