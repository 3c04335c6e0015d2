// A kernel as machine code.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/host/jit/machine_code.hpp>
#include <gpux/host/jit/translate.hpp>

namespace gpux::detail::host::jit {

/// The translation has done the work of most passes, and the others would cost more time than they gain. `instcombine`
/// is wrong here: it moves a blend into the float operation beside it, which changes the NaNs of idle lanes.
inline constexpr std::string_view passes = "function(mem2reg,simplifycfg,early-cse,simplifycfg,loop-mssa(licm),adce)";

struct Compiled {
  static Expected<Compiled> of(Program program, MachineCode code) {
    std::vector<RegionFunction> functions;
    for (std::size_t region = 0; region < program.regions.size(); ++region) {
      GPUX_TRY(void* function, code.function(function_name(region).c_str()));
      functions.push_back(reinterpret_cast<RegionFunction>(function));
    }
    return Compiled{std::move(program), std::move(code), std::move(functions)};
  }

  Program program;
  MachineCode code;
  std::vector<RegionFunction> functions;  ///< One for each region.
};

}  // namespace gpux::detail::host::jit
