// A kernel fault as data, for tests to read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <gpux/core/errc.hpp>
#include <gpux/core/launch.hpp>

namespace gpux {

struct Finding {
  enum class Action : std::uint8_t { execute, read, write, update, wait };

  /// Who did what, and where in the code.
  struct Party {
    Action action = Action::execute;
    std::size_t bytes = 0;  ///< Of a read, write or atomic update.
    std::string work{};     ///< The kernel's name, or "copy", "fill" or "host".
    std::optional<Dim3> thread{};
    std::optional<Dim3> block{};
    std::string source_file{};  ///< Empty, and the line 0, without line information.
    unsigned source_line = 0;
    unsigned ptx_line = 0;
    std::string instruction{};

    friend bool operator==(const Party&, const Party&) = default;
  };

  struct Memory {
    std::string name{};  ///< Such as "buffer", "shared variable tile" or "local memory".
    std::size_t size = 0;
    std::int64_t offset = 0;        ///< Of the access. It lies outside the size for an overrun.
    std::optional<int> argument{};  ///< The first of the kernel's that points into it, counted from 1.

    friend bool operator==(const Memory&, const Memory&) = default;
  };

  FaultKind kind{};
  /// The one at which the fault showed comes first. Then follow the other access of a race, the load of an
  /// uninitialised value, or the others who wait.
  std::vector<Party> parties{};
  std::optional<Memory> memory{};

  friend bool operator==(const Finding&, const Finding&) = default;
};

}  // namespace gpux
