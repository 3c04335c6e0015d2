// Runs one warp-wide PTX statement on registers that a test fills in.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/host/ops/warp_function.hpp>
#include <gpux/ptx/parse.hpp>

#include "flat_memory.hpp"

namespace gpux::test {

using detail::host::ops::Row;
using Rows = std::vector<Row>;

/// `value(lane)` in each lane.
Row row_of(auto value) {
  Row row{};
  for (unsigned lane = 0; lane < row.size(); ++lane) row[lane] = value(lane);
  return row;
}

inline Row uniform(std::uint64_t value) {
  return row_of([value](unsigned) { return value; });
}

/// A vector operand of `count` registers, `%r` (`.b32`) or `%d` (`.b64`).
inline std::string registers(std::size_t count, const std::string& name = "%r") {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += (i == 0 ? "{" : ",") + name + std::to_string(i);
  return text + "}";
}

inline Rows joined(const std::vector<Rows>& operands) {
  Rows rows;
  for (const Rows& operand : operands) rows.insert(rows.end(), operand.begin(), operand.end());
  return rows;
}

inline detail::ptx::Instruction parse_statement(const std::string& statement) {
  CAPTURE(statement);
  auto module = detail::ptx::parse(
      ".version 8.4\n.target sm_90a\n.address_size 64\n"
      ".entry k() { .reg .b32 %r<128>; .reg .b64 %d<8>; .reg .pred %p<2>;\n" +
          statement + ";\n}",
      "statement");
  if (!module) FAIL(module.error().message());
  REQUIRE(module.value().functions.at(0).unknown_forms.empty());
  return module.value().functions.at(0).body.at(0);
}

struct TestWarp {
  FlatMemory memory{};
  std::uint32_t members = ~0U;
  unsigned index = 0;

  /// `sources` has a row for each register that is read, in order, whatever its name.
  Rows run(const std::string& statement, const Rows& sources) {
    using detail::ptx::Operand;
    const detail::ptx::Instruction instruction = parse_statement(statement);
    Rows in;
    Rows out;
    std::size_t used = 0;
    for (const Operand& operand : instruction.operands) {
      if (operand.role == Operand::Role::write) {
        out.push_back(uniform(0xCDCDCDCD));
      } else {
        in.push_back(operand.kind == Operand::Kind::immediate ? uniform(operand.value) : sources.at(used++));
      }
    }
    REQUIRE(used == sources.size());
    const detail::host::ops::WarpFunction function = detail::host::ops::warp_function(instruction);
    REQUIRE(static_cast<bool>(function));
    function(instruction, {members, index, in, out, memory});
    return out;
  }
};

}  // namespace gpux::test
