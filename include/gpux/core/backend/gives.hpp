// How the parts of the Backend concept name a result.
#pragma once

#include <concepts>

#include <gpux/core/expected.hpp>

namespace gpux::detail {

template <class T, class Value>
concept Gives = std::same_as<T, Expected<Value>>;

}  // namespace gpux::detail
