// Runs one-thread instructions from their text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/host/ops/lane_function.hpp>
#include <gpux/ptx/parse.hpp>

namespace gpux::test::statement {

namespace ops = gpux::detail::host::ops;
namespace ptx = gpux::detail::ptx;
using ops::Bits;
using Values = std::vector<Bits>;

/// Parses a statement whose registers are `p`, `h`, `r` and `l`, of 1, 16, 32 and 64 bits, and `q`, of 128.
inline ptx::Instruction instruction_of(const std::string& statement) {
  const auto module = ptx::parse(
      ".version 8.4\n.target sm_90\n.address_size 64\n"
      ".entry test() { .reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 l; .reg .b128 q;\n" +
          statement + ";\n}",
      "test.ptx");
  REQUIRE_MESSAGE(module.has_value(), statement);
  const ptx::Function& kernel = module.value().functions.at(0);
  REQUIRE_MESSAGE(kernel.unknown_forms.empty(), statement);
  return kernel.body.at(0);
}

/// A statement as a function from its sources to its results, called as an engine would.
class Statement {
 public:
  explicit Statement(const std::string& text)
      : instruction_(instruction_of(text)), function_(ops::lane_function(instruction_)) {
    REQUIRE_MESSAGE((function_ != nullptr), text);
  }

  [[nodiscard]] Values results(const Values& sources) const {
    Values masks;
    for (const ptx::Operand& operand : instruction_.operands) {
      if (operand.role == ptx::Operand::Role::write) masks.push_back(ops::low_bits(ptx::bits_of(operand.type)));
    }
    REQUIRE(masks.size() + sources.size() == instruction_.operands.size());
    Values results(masks.size());
    function_(instruction_, sources.data(), results.data());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] &= masks[i];
    return results;
  }

  Bits operator()(auto... sources) const { return results({static_cast<Bits>(sources)...}).front(); }

 private:
  ptx::Instruction instruction_;
  ops::LaneFunction function_;
};

struct Example {
  std::string statement;
  Values sources;
  Values results;
};

inline void check_examples(std::initializer_list<Example> examples) {
  for (const Example& example : examples) {
    INFO(example.statement, " of ", example.sources.front(), ", ...");
    const Values results = Statement(example.statement).results(example.sources);
    REQUIRE(results.size() == example.results.size());
    for (std::size_t i = 0; i < results.size(); ++i) CHECK(results[i] == example.results[i]);
  }
}

/// Calls `check` with seeded pairs of numbers of every size and both signs.
void for_random_pairs(auto check) {
  std::mt19937_64 random(1);
  const auto number = [&] {
    const auto bits = static_cast<std::int64_t>(random());
    return static_cast<Bits>(bits >> (random() % 64));
  };
  for (int i = 0; i < 2000; ++i) {
    const Bits a = number();
    const Bits b = number();
    INFO(a, " and ", b);
    check(a, b);
  }
}

}  // namespace gpux::test::statement
