// Shields floating-point work from the mode of the calling thread.
#pragma once

#include <cfenv>

namespace gpux::detail {

/// IEEE 754's default mode for as long as it lives, whatever the thread inherited or `-ffast-math` set.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { std::fesetenv(&before_); }

 private:
  std::fenv_t before_{};
};

}  // namespace gpux::detail
