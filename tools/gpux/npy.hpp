// NumPy's .npy files, of versions 1 to 3. A kernel sees their elements little-endian and in C order.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/core/expected.hpp>

#include "element_type.hpp"

namespace gpux::command {

/// How a file stores its array.
class NpyFormat {
 public:
  /// That of a new, one-dimensional array.
  NpyFormat(const ElementType& type, std::size_t count);

  /// That of `file`, whose size is checked against it.
  static Expected<NpyFormat> of(std::string_view file);

  /// The elements of a file in this format.
  [[nodiscard]] std::string decode(std::string file) const;

  /// The inverse of `decode`.
  [[nodiscard]] std::string encode(std::string elements) const;

 private:
  NpyFormat() = default;

  void swap_bytes(std::string& elements) const;

  std::string header_;
  std::vector<std::size_t> shape_;
  std::size_t element_size_ = 0;
  std::size_t swapped_size_ = 0;  ///< The size of a big-endian number, else 0.
  bool fortran_order_ = false;
};

}  // namespace gpux::command
