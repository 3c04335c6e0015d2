// Every form of instruction whose result is exact, as patterns.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace difftest {

enum class Family : std::uint8_t {
  plain,       ///< Any source may be an immediate.
  registers,   ///< None may.
  memory,      ///< On the thread's own cells.
  members,     ///< For any set of lanes that `%members` names.
  whole_warp,  ///< For 32 lanes that run together.
  alone,       ///< Its result depends on the instructions around it, so random kernels leave it out.
};

struct Form {
  Family family;
  std::string pattern;
};

const std::vector<Form>& forms();

}  // namespace difftest
