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
#include <gpux/core/finding.hpp>

namespace gpux {

/// One pointer, because Outcome 1.74 keeps an Error beside every value: a success pays for a null and a test of it.
class Error {
 public:
  /// Has no code and no message, like one that was moved from.
  Error() = default;

  /// `message` says what was asked, what is wrong and what to do.
  [[gnu::noinline]] Error(Errc code, std::string message, int native_code = 0)
      : facts_(new Facts{code, std::nullopt, native_code, std::move(message)}) {}

  [[gnu::noinline]] Error(const Error& other) : facts_(other.facts_ ? new Facts(*other.facts_) : nullptr) {}
  Error(Error&&) noexcept = default;
  Error& operator=(const Error& other) { return *this = Error(other); }
  Error& operator=(Error&&) noexcept = default;
  ~Error() = default;

  /// An `Errc::kernel_fault` whose message starts with its kind in brackets.
  [[nodiscard]] static Error fault(FaultKind kind, std::string_view message, int native_code = 0) {
    Error error(Errc::kernel_fault, std::string("[").append(to_string(kind)).append("] ").append(message), native_code);
    error.facts_->fault_kind = kind;
    return error;
  }

  /// As above, of the finding's kind.
  [[nodiscard]] static Error fault(Finding finding, std::string_view message) {
    Error error = fault(finding.kind, message);
    error.facts_->finding = std::move(finding);
    return error;
  }

  [[nodiscard]] Errc code() const noexcept { return facts_ ? facts_->code : Errc{}; }

  [[nodiscard]] const std::string& message() const noexcept {
    static const std::string none;
    return facts_ ? facts_->message : none;
  }

  /// Set for a kernel fault whose kind the backend can tell.
  [[nodiscard]] std::optional<FaultKind> fault_kind() const noexcept {
    return facts_ ? facts_->fault_kind : std::nullopt;
  }

  /// A kernel fault as data, on the host backend; else null. It lives as long as this error.
  [[nodiscard]] const Finding* finding() const noexcept {
    return facts_ && facts_->finding ? &*facts_->finding : nullptr;
  }

  /// The backend's own code, such as a `CUresult`; 0 if it has none.
  [[nodiscard]] int native_code() const noexcept { return facts_ ? facts_->native_code : 0; }

  friend bool operator==(const Error& a, const Error& b) {
    return a.facts_ && b.facts_ ? *a.facts_ == *b.facts_ : a.facts_ == b.facts_;
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Error& error) {
    return out << error.message();
  }

 private:
  struct Facts {
    Errc code;
    std::optional<FaultKind> fault_kind;
    int native_code;
    std::string message;
    std::optional<Finding> finding{};

    bool operator==(const Facts&) const = default;
  };

  struct Delete {
    [[gnu::cold, gnu::noinline]] void operator()(const Facts* facts) const noexcept { delete facts; }
  };

  std::unique_ptr<Facts, Delete> facts_;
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
