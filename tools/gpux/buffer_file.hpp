// The file behind a buffer argument.
#pragma once

#include <optional>
#include <string>

#include <gpux/core/expected.hpp>

#include "argument.hpp"
#include "npy.hpp"
#include "output_files.hpp"

namespace gpux::command {

struct BufferFile {
  /// Reads the file if the argument is an input, and checks that it can be written if it is an output.
  static Expected<BufferFile> open(const BufferArgument& argument);

  /// The file that holds `result`, in the form that the input had.
  [[nodiscard]] OutputFile output(std::string result) const;

  BufferArgument argument;
  std::string input{};  ///< As the kernel sees it. Empty for an `out` buffer.
  std::optional<NpyFormat> format{};
};

}  // namespace gpux::command
