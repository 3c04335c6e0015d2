// A parsed and verified PTX module: its variables and functions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/origins.hpp>

namespace gpux::detail::ptx {

/// A place in an initialiser that holds an address, known only once the module is loaded.
struct Relocation {
  std::uint64_t offset = 0;     ///< In the variable.
  std::uint8_t size = 8;        ///< In bytes; 1 for `0xFF00(name)`.
  std::uint8_t first_byte = 0;  ///< Of the address; 1 for `0xFF00(name)`.
  bool generic = false;         ///< `generic(name)` rather than the address in the variable's own state space.
  Operand target{};             ///< A module variable or a function, with its offset.
};

struct Variable {
  std::string name;
  Space space = Space::global;
  Linkage linkage = Linkage::internal;
  Type type = Type::none;  ///< Of an element.
  bool is_array = false;
  std::uint64_t size = 0;  ///< In bytes; 0 for `name[]` without an initialiser.
  std::uint32_t alignment = 1;
  std::vector<std::byte> initial{};  ///< The first bytes; the rest are zero.
  std::vector<Relocation> relocations{};
  std::uint32_t line = 0;
};

/// A function's parameter or result. A last parameter `name[]` has room for the most that any call in the module passes
/// for such a one; a call may pass less, or leave it out.
struct Parameter {
  bool is_register = false;  ///< Declared `.reg`; a vector register gives one parameter for each element.
  std::uint32_t index = 0;   ///< Into `Function::registers` if so, else into `Function::variables`.
};

/// A statement that names a PTX instruction, in a form that gpux does not know. It is left out of the body.
struct UnknownForm {
  std::string what;  ///< Such as "cp.async.bulk.tensor" or "the modifier .rs of cvt.rs.f16x2.f32".
  std::uint32_t line = 0;
};

struct Function {
  std::string name;
  Linkage linkage = Linkage::internal;
  bool is_kernel = false;
  bool is_defined = false;
  std::vector<Parameter> results{};
  std::vector<Parameter> parameters{};

  /// The declared type of each scalar register that the function mentions, whatever its scope.
  std::vector<Type> registers{};
  /// Its `.param` and `.local` variables, whatever their scope. Those of other spaces are in `Module::variables`.
  std::vector<Variable> variables{};
  std::vector<Instruction> body{};
  std::vector<UnknownForm> unknown_forms{};

  std::optional<std::array<std::uint32_t, 3>> required_block{};  ///< `.reqntid`
  std::optional<std::array<std::uint32_t, 3>> largest_block{};   ///< `.maxntid`
  bool needs_cluster = false;                                    ///< `.explicitcluster` or `.reqnctapercluster`
  std::uint32_t line = 0;
};

struct Module {
  std::string text;
  Origins origins{};
  unsigned version = 0;  ///< 78 for `.version 7.8`.
  unsigned target = 0;   ///< 90 for `sm_90` and `sm_90a`.
  bool debug = false;    ///< `.target ..., debug`: the assembler does not optimise.
  std::map<std::uint32_t, std::string> files{};
  std::vector<Variable> variables{};
  std::vector<Function> functions{};  ///< One for each name, however often it is declared; `.alias` is resolved.
};

}  // namespace gpux::detail::ptx
