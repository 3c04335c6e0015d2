// A kernel as machine code.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/host/jit/machine_code.hpp>
#include <gpux/host/jit/translate.hpp>

namespace gpux::detail::host::jit {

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
