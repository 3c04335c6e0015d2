// The error for input that the command cannot use.
#pragma once

#include <gpux/core/message.hpp>

namespace gpux::command {

/// Joins strings, characters and integers into the message.
Error refuse(const auto&... parts) { return detail::failure(Errc::invalid_argument, parts...); }

}  // namespace gpux::command
