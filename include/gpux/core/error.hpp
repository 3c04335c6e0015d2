// What a failed call returns, and the exception that carries it out of `.value()`.
#pragma once

#include <exception>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/errc.hpp>

namespace gpux {

class Error {
 public:
  /// Outcome 1.74 keeps one of these beside every value, so it must cost nothing.
  Error() = default;

  /// `message` says what was asked, what is wrong and what to do.
  Error(Errc code, std::string message, int native_code = 0)
      : message_(std::move(message)), native_code_(native_code), code_(code) {}

  /// An `Errc::kernel_fault` whose message starts with its kind in brackets.
  [[nodiscard]] static Error fault(FaultKind kind, std::string_view message, int native_code = 0) {
    Error error(Errc::kernel_fault, std::string("[").append(to_string(kind)).append("] ").append(message), native_code);
    error.fault_kind_ = kind;
    return error;
  }

  [[nodiscard]] Errc code() const noexcept { return code_; }
  [[nodiscard]] const std::string& message() const noexcept { return message_; }

  /// Set for a kernel fault whose kind the backend can tell.
  [[nodiscard]] std::optional<FaultKind> fault_kind() const noexcept { return fault_kind_; }

  /// The backend's own code, such as a `CUresult`; 0 if it has none.
  [[nodiscard]] int native_code() const noexcept { return native_code_; }

  friend bool operator==(const Error&, const Error&) = default;

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Error& error) {
    return out << error.message_;
  }

 private:
  std::string message_;
  int native_code_ = 0;
  Errc code_{};
  std::optional<FaultKind> fault_kind_;
};

/// Thrown only by asking an `Expected` for what it does not hold.
class [[gnu::visibility("default")]] Exception : public std::exception {
 public:
  explicit Exception(Error error) : error_(std::make_shared<const Error>(std::move(error))) {}

  [[nodiscard]] const Error& error() const noexcept { return *error_; }
  [[nodiscard]] const char* what() const noexcept override { return error_->message().c_str(); }

 private:
  std::shared_ptr<const Error> error_;  // Copying an exception must not throw.
};

}  // namespace gpux
