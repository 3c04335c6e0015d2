// How long a device spent in each kernel.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace gpux {

/// The launches of all kernels with one name.
struct KernelTotal {
  std::string name;  ///< As `KernelInfo::cpp_name`.
  std::uint64_t count = 0;
  std::chrono::nanoseconds total{};
  std::chrono::nanoseconds least{};
  std::chrono::nanoseconds most{};
};

struct Profile {
  std::vector<KernelTotal> kernels;  ///< The largest total first.

  /// A kernel that never ran has a count of 0.
  [[nodiscard]] KernelTotal kernel(std::string_view name) const {
    const auto found = std::ranges::find(kernels, name, &KernelTotal::name);
    return found != kernels.end() ? *found : KernelTotal{std::string(name)};
  }
};

namespace detail {

/// Such as "12.345": exact, and alike in every locale. `time` is not negative.
inline std::string in_microseconds(std::chrono::nanoseconds time) {
  std::string fraction = std::to_string(1000 + (time.count() % 1000));
  fraction.front() = '.';
  return std::to_string(time.count() / 1000) + fraction;
}

}  // namespace detail

/// A table, with a line for each kernel.
inline std::string to_string(const Profile& profile) {
  std::string table;
  const auto add_line = [&](std::initializer_list<std::string_view> figures, std::string_view name) {
    constexpr std::size_t width = 13;
    for (const std::string_view figure : figures)
      table.append(width - std::min(width, figure.size()), ' ').append(figure).append("  ");
    table.append(name).push_back('\n');
  };
  add_line({"launches", "total us", "mean us", "least us", "most us"}, "kernel");
  using detail::in_microseconds;
  for (const KernelTotal& kernel : profile.kernels) {
    const auto mean = kernel.total / std::max<std::int64_t>(static_cast<std::int64_t>(kernel.count), 1);
    add_line({std::to_string(kernel.count), in_microseconds(kernel.total), in_microseconds(mean),
              in_microseconds(kernel.least), in_microseconds(kernel.most)},
             kernel.name);
  }
  return table;
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Profile& profile) {
  return out << to_string(profile);
}

}  // namespace gpux
