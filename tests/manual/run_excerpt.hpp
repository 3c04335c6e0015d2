// Gives an excerpt's GPUX_TRY something to return to.
#pragma once

#include <doctest/doctest.h>

#include <gpux/core/expected.hpp>

namespace gpux::test {

template <class Body>
void run_excerpt(Body body) {
  const Status status = body();
  if (!status) FAIL(status.error().message());
}

}  // namespace gpux::test
