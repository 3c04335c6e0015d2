// Changes the environment for the length of a test.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace gpux::test {

/// Sets a variable for as long as it lives.
class ScopedVariable {
 public:
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment meanwhile
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { static_cast<void>(old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_)); }
  // NOLINTEND(concurrency-mt-unsafe)

 private:
  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace gpux::test
