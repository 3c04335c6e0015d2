// The portable kinds of error, as a `std::error_code` enum, and the kinds of kernel fault.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>

#include <gpux/core/process_wide.hpp>

namespace gpux {

/// What went wrong, alike on every backend. The numbers are stable: new codes go at the end.
enum class Errc : std::uint8_t {
  invalid_argument = 1,  ///< A value outside its limits, or an object of another device.
  argument_mismatch,     ///< A launch's arguments do not fit the kernel's parameters.
  size_mismatch,         ///< Two sizes that must agree do not.
  out_of_range,          ///< A slice or an index lies past the end.
  expired,               ///< An empty object, or a span whose buffer is gone.
  not_permitted,         ///< A device call inside a callback.
  not_ready,             ///< A result of work that has not finished.
  not_found,             ///< No such file, kernel, variable or library.
  out_of_memory,         ///< On the device or on the host.
  unsupported,           ///< Valid, but beyond this backend or device.
  compile_failed,        ///< A source was refused; the message holds the compiler's words.
  kernel_fault,          ///< A kernel went wrong. Its device stays failed.
  callback_failed,       ///< A callback threw an exception.
  no_driver,             ///< The backend's driver is missing or too old, or finds no device.
  io_failed,             ///< A file could not be read or written.
  backend_failed,        ///< Anything else; see `Error::native_code`.
  disconnected,          ///< A server cannot be reached, or was lost. Its devices stay failed.
  access_denied,         ///< A client and a server could not prove themselves to each other.
};

enum class FaultKind : std::uint8_t {
  out_of_bounds,
  misaligned,
  uninitialized,
  race,
  stream_race,
  barrier,
  deadlock,
  assertion,
  trap,
  stack_overflow,
  illegal_instruction,
  time_limit,
};

/// The enumerator's own name, such as "out_of_memory".
constexpr std::string_view to_string(Errc code) {
  switch (code) {
    case Errc::invalid_argument: return "invalid_argument";
    case Errc::argument_mismatch: return "argument_mismatch";
    case Errc::size_mismatch: return "size_mismatch";
    case Errc::out_of_range: return "out_of_range";
    case Errc::expired: return "expired";
    case Errc::not_permitted: return "not_permitted";
    case Errc::not_ready: return "not_ready";
    case Errc::not_found: return "not_found";
    case Errc::out_of_memory: return "out_of_memory";
    case Errc::unsupported: return "unsupported";
    case Errc::compile_failed: return "compile_failed";
    case Errc::kernel_fault: return "kernel_fault";
    case Errc::callback_failed: return "callback_failed";
    case Errc::no_driver: return "no_driver";
    case Errc::io_failed: return "io_failed";
    case Errc::backend_failed: return "backend_failed";
    case Errc::disconnected: return "disconnected";
    case Errc::access_denied: return "access_denied";
  }
  return "unknown";
}

/// The word that a fault's message carries in brackets, such as "out-of-bounds".
constexpr std::string_view to_string(FaultKind kind) {
  switch (kind) {
    case FaultKind::out_of_bounds: return "out-of-bounds";
    case FaultKind::misaligned: return "misaligned";
    case FaultKind::uninitialized: return "uninitialized";
    case FaultKind::race: return "race";
    case FaultKind::stream_race: return "stream-race";
    case FaultKind::barrier: return "barrier";
    case FaultKind::deadlock: return "deadlock";
    case FaultKind::assertion: return "assert";
    case FaultKind::trap: return "trap";
    case FaultKind::stack_overflow: return "stack-overflow";
    case FaultKind::illegal_instruction: return "illegal-instruction";
    case FaultKind::time_limit: return "time-limit";
  }
  return "unknown";
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Errc code) {
  return out << to_string(code);
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, FaultKind kind) {
  return out << to_string(kind);
}

namespace detail {

class ErrorCategory final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "gpux"; }
  [[nodiscard]] std::string message(int code) const override {
    return std::string(to_string(code > 0 && code <= UINT8_MAX ? static_cast<Errc>(code) : Errc{}));
  }
};

}  // namespace detail

/// Categories compare by address, so all shared libraries must see this one.
inline const std::error_category& error_category() noexcept {
  static constinit detail::ProcessWide<detail::ErrorCategory> category("error category");
  return category.get();
}

inline std::error_code make_error_code(Errc code) noexcept { return {static_cast<int>(code), error_category()}; }

}  // namespace gpux

template <>
struct std::is_error_code_enum<gpux::Errc> : std::true_type {};
