// The differential tester itself: it must notice a difference, and name its place.
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <unistd.h>

#include "compare.hpp"
#include "host_side.hpp"
#include "text.hpp"

namespace difftest {
namespace {

std::vector<Difference> differences(const Comparison& comparison, Recording* recording = nullptr) {
  std::vector<Difference> found;
  const Recording made = compare(comparison, [&](const Difference& difference) { found.push_back(difference); });
  if (recording != nullptr) *recording = made;
  return found;
}

/// Two steps, of which only the second is observed.
TestKernel two_steps(std::uint64_t seed, Logging logging) {
  KernelWriter writer(join("steps_", seed), {1, 1, 1}, {4, 1, 1}, logging);
  const Operand value = writer.new_register(Domain::i64);
  writer.load(value, [&](unsigned thread) { return seed == 1 && thread == 2 ? 0 - std::uint64_t{6} : 6; });
  writer.write({"shr.s64 %d0, %d0, 1", {value}, {value}}, false);
  writer.write({"add.s64 %d0, %d0, 1", {value}, {value}}, true);
  return std::move(writer).finish();
}

/// The host, as it would be if it mistook `right` for `wrong`.
Side mistaken_host(const std::string& right, const std::string& wrong) {
  return [=, host = host_side(1).value()](std::span<const TestKernel> kernels) {
    std::vector changed(kernels.begin(), kernels.end());
    for (TestKernel& kernel : changed) kernel.text.replace(kernel.text.find(right), right.size(), wrong);
    return host(changed);
  };
}

struct Folder {
  Folder() = default;
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  std::filesystem::path path = std::filesystem::temp_directory_path() / join("gpux-difftest-", getpid());
};

TEST_CASE("a pattern stands for each choice of its alternatives") {
  constexpr std::string_view pattern = "mul(.wide|).(T:u16|s32) >W, <T, <B";
  REQUIRE(count_expansions(pattern) == 4);
  CHECK(expand(pattern, 0) == "mul.wide.u16 >u32, <u16, <b16");
  CHECK(expand(pattern, 3) == "mul.s32 >s64, <s32, <b32");
}

TEST_CASE_FIXTURE(Folder, "a difference names the first wrong instruction and its operands, live and replayed") {
  Comparison comparison{two_steps, host_side(1).value(), mistaken_host("shr.s64", "shr.u64"), 0, 40, 2};
  const std::vector<std::string> findings{
      "shr.s64 %d0, %d0, 1\n    thread 2: %d0 = fffffffffffffffa, %d0 should be fffffffffffffffd but is "
      "7ffffffffffffffd"};
  Recording recording;
  const auto live = differences(comparison, &recording);
  REQUIRE(live.size() == 1);
  CHECK(live[0].kernel == "steps_1");
  CHECK(live[0].findings == findings);

  recording.write(path).value();
  comparison.reference = recorded_side(Recording::read(path).value());
  const auto replayed = differences(comparison);
  REQUIRE(replayed.size() == 1);
  CHECK(replayed[0].findings == findings);

  comparison.subject = host_side(1).value();
  CHECK(differences(comparison).empty());
}

TEST_CASE("a kernel that a side cannot run counts as a difference") {
  const auto refused = differences({two_steps, host_side(1).value(), mistaken_host("shr.s64", "shove.s64"), 0, 2});
  REQUIRE(refused.size() == 2);
  CHECK(refused[0].findings[0].starts_with("the subject failed"));

  const auto missing = differences({two_steps, recorded_side({}), host_side(1).value(), 0, 1});
  REQUIRE(missing.size() == 1);
  CHECK(missing[0].findings[0].ends_with("record again"));
}

TEST_CASE_FIXTURE(Folder, "a missing or damaged recording is an error") {
  CHECK(Recording::read(path).error().code() == gpux::Errc::not_found);
  std::filesystem::create_directories(path);
  std::ofstream(path / "digests.txt") << "random_0 12ab\n";
  CHECK(Recording::read(path).error().message().ends_with("two digests must follow random_0"));
}

}  // namespace
}  // namespace difftest
