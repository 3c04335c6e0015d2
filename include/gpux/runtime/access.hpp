// Lets the public templates make one another, and see inside one another, with one friend each.
#pragma once

#include <utility>

namespace gpux::detail {

struct Access {
  template <class Object, class... Arguments>
  static Object make(Arguments&&... arguments) {
    return Object(std::forward<Arguments>(arguments)...);
  }

  template <class Object>
  static const auto& state(const Object& object) {
    return object.state_;
  }

  template <class Object>
  static auto view(const Object& object) {
    return object.view();
  }
};

}  // namespace gpux::detail
