// What each side asks of a connection, and the limits on that.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/link/channel.hpp>

namespace gpux::detail::remote::network {

struct Terms {
  bool tls = false;
  std::size_t frame_limit = largest_frame_limit;
  std::chrono::milliseconds silence = std::chrono::seconds(10);
};

inline constexpr std::chrono::milliseconds shortest_time{50};
inline constexpr std::chrono::milliseconds longest_time = std::chrono::hours(24);

inline std::string to_string(std::chrono::milliseconds time) {
  return time.count() % 1000 == 0 ? concat(time.count() / 1000, " s") : concat(time.count(), " ms");
}

inline Status check_time(std::string_view name, std::chrono::milliseconds time) {
  if (time >= shortest_time && time <= longest_time) return {};
  return failure(Errc::invalid_argument, name, " is ", to_string(time), ", but must lie between ",
                 to_string(shortest_time), " and ", to_string(longest_time));
}

inline Status check(const Terms& terms) {
  if (terms.frame_limit < smallest_frame_limit || terms.frame_limit > largest_frame_limit) {
    return failure(Errc::invalid_argument, "the limit on frames is ", terms.frame_limit,
                   " bytes, but must lie between ", smallest_frame_limit, " and ", largest_frame_limit);
  }
  return check_time("the limit on silence", terms.silence);
}

/// Such as "10" or "0.25". Like `check_time`, it names `name` in errors.
inline Expected<std::chrono::milliseconds> parse_seconds(std::string_view name, std::string_view text) {
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  std::string digits = concat(text.substr(0, point), fraction, "000");
  if (digits.size() == 3 || point > 9 || digits.find_first_not_of("0123456789") != std::string::npos) {
    return failure(Errc::invalid_argument, name, " is '", text, "', but must be a number of seconds, like 10 or 0.5");
  }
  digits.resize(point + 3);
  const std::chrono::milliseconds time(std::stoll(digits));
  GPUX_TRY(check_time(name, time));
  return time;
}

}  // namespace gpux::detail::remote::network
