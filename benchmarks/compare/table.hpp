// Prints results in columns, which at least two spaces keep apart.
#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

namespace gpux::bench {

inline void print_label(std::string_view text) { std::cout << std::left << std::setw(14) << text << std::right; }
inline void print_cell(std::string_view text) { std::cout << "  " << std::setw(15) << text; }

/// A dash stands for what was not measured.
inline void print_cell(double value) {
  if (std::isfinite(value)) {
    std::cout << "  " << std::setw(15) << std::fixed << std::setprecision(2) << value;
  } else {
    print_cell("-");
  }
}

inline void print_row(std::string_view label, const auto&... cells) {
  print_label(label);
  (print_cell(cells), ...);
  std::cout << '\n' << std::flush;
}

class GeometricMean {
 public:
  /// Leaves out what was not measured.
  void add(double ratio) {
    if (!std::isfinite(ratio)) return;
    logarithms_ += std::log(ratio);
    ++count_;
  }

  [[nodiscard]] double value() const { return std::exp(logarithms_ / count_); }

 private:
  double logarithms_ = 0;
  double count_ = 0;
};

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

}  // namespace gpux::bench
