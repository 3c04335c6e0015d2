// `gpux cache` and `gpux cache clear`.
#pragma once

#include <iosfwd>

#include <gpux/core/expected.hpp>

namespace gpux::command {

Status show_cache(std::ostream& out);
Status clear_cache(std::ostream& out);

}  // namespace gpux::command
