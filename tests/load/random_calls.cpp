// Random calls from several threads, compared with a reference. A seed fixes each thread's random numbers, and not how
// the threads interleave, so a failure may take several runs to come again.
#include <algorithm>
#include <cstdint>
#include <string>

#include <doctest/doctest.h>

#include "load/round.hpp"
#include "support/setting.hpp"

namespace gpux::test {
namespace {

TEST_CASE("random calls from several threads give what the reference does") {
  const std::uint32_t count = setting("GPUX_TEST_COUNT", 4000);
  const std::uint32_t steps_in_a_round = std::clamp(count / 4, 1U, 10'000U);
  std::uint32_t seed = setting("GPUX_TEST_SEED", 0);
  for (std::uint64_t taken = 0; taken < count; taken += steps_in_a_round, ++seed) {
    std::string failures;
    for (const std::string& failure : load::play_round(seed, steps_in_a_round)) failures.append(failure).append("\n");
    CHECK_MESSAGE(failures.empty(), "with seed ", seed, ":\n", failures);
  }
}

}  // namespace
}  // namespace gpux::test
