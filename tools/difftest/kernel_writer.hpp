// Writes a test kernel's text, and lays out its input and its log.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "pattern.hpp"
#include "test_kernel.hpp"

namespace difftest {

/// Logging every value shows where a difference starts, but keeps optimisers from much of their work.
enum class Logging : std::uint8_t { some_results, everything };

/// Besides those from `new_register`, each function has these registers:
///
///   %thread, %rank             the thread's number in the grid and in its block
///   %global, %shared, %local   the addresses of `cell_bytes` of zeros that are the thread's own
///   %generic, %generic_atomic  a generic address of one of them, by thread; the second is never local
///   %out                       the address of `counter_bytes` of zeros that all threads share
///   %w, %t, %u, %low, %a, %q   scratch: 16, three of 32, and 64 bits, and a predicate
class KernelWriter {
 public:
  static constexpr unsigned cell_bytes = 32;
  static constexpr unsigned counter_bytes = 128;

  KernelWriter(std::string name, std::array<unsigned, 3> grid, std::array<unsigned, 3> block, Logging logging);

  [[nodiscard]] const TestKernel& kernel() const { return kernel_; }

  Operand new_register(Domain domain);
  std::string new_label();

  /// Declares `.const` bytes and returns their name.
  std::string new_constant(std::uint64_t bits);

  /// Writes instructions that are never logged.
  void line(std::string_view text);
  void place(std::string_view label);

  /// Logs the results if `observed`. `guard` is empty, or such as "@!%p1 ".
  void write(const Statement& statement, bool observed, std::string_view guard = "");

  /// Adds a value for each thread to the input, and loads it.
  void load(const Operand& into, const std::function<std::uint64_t(unsigned thread)>& value);

  /// What `body` writes runs up to `times` times.
  void repeat(unsigned times, const std::function<void()>& body);
  [[nodiscard]] unsigned repeats() const { return repeats_; }

  /// Calls a new function. `body` writes it: it is given its 32-bit parameter, and returns the result's register.
  void call(const Operand& result, const Operand& argument, const std::function<Operand(const Operand&)>& body);

  TestKernel finish() &&;

 private:
  struct Function {
    std::string body;
    unsigned registers = 0;
  };

  void log(const Statement& statement, const Operand& operand, bool is_result);
  void write_prologue();
  static std::string braced(const Function& function);

  TestKernel kernel_;
  Logging logging_;
  Function function_;
  unsigned names_ = 0;
  unsigned repeats_ = 1;
  std::size_t log_entries_ = 0;
};

}  // namespace difftest
