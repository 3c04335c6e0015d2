// Finds what a launch must know about a module, in PTX of any version, without looking into its functions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/ptx/syntax/cursor.hpp>
#include <gpux/ptx/syntax/declaration.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::ptx {

struct ParameterSignature {
  std::string name;
  Type type = Type::none;  ///< Of an element.
  bool is_array = false;   ///< As a struct is passed; a vector counts too.
  std::uint64_t size = 0;
  std::uint32_t alignment = 1;
  std::uint64_t offset = 0;  ///< In the packed buffer of all parameters.

  /// False for `.b32` and the like, which hold either.
  [[nodiscard]] bool tells_float_from_integer() const {
    return !is_array && facts_of(type).type_class != TypeClass::bits;
  }
};

struct KernelSignature {
  std::string name;
  bool is_understood = true;  ///< False when the declaration uses syntax that gpux lacks: only the name is known.
  std::vector<ParameterSignature> parameters{};
  std::uint64_t parameter_bytes = 0;                             ///< Of the packed buffer, which has no tail padding.
  std::optional<std::array<std::uint32_t, 3>> required_block{};  ///< `.reqntid`
  std::optional<std::array<std::uint32_t, 3>> largest_block{};   ///< `.maxntid`
  bool needs_cluster = false;                                    ///< `.explicitcluster` or `.reqnctapercluster`
};

struct VariableSignature {
  std::string name;
  Space space = Space::global;
  Linkage linkage = Linkage::internal;
  Type type = Type::none;  ///< Of an element.
  bool is_array = false;
  std::uint64_t size = 0;  ///< 0 for `name[]` without an initialiser.
  std::uint32_t alignment = 1;
};

struct Signatures {
  std::vector<KernelSignature> kernels;      ///< Those that the module defines, in its order.
  std::vector<VariableSignature> variables;  ///< Those declared outside functions, in any state space.
};

inline KernelSignature signature_of(const FunctionHeader& header) {
  KernelSignature kernel{.name = std::string(header.name.text),
                         .required_block = header.required_block,
                         .largest_block = header.largest_block,
                         .needs_cluster = header.needs_cluster};
  for (const Declaration& parameter : header.parameters) {
    const std::uint64_t offset =
        (kernel.parameter_bytes + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
    kernel.parameters.push_back({.name = std::string(parameter.name.text),
                                 .type = parameter.type,
                                 .is_array = parameter.is_array() || parameter.vector > 1,
                                 .size = parameter.size(),
                                 .alignment = parameter.alignment,
                                 .offset = offset});
    kernel.parameter_bytes = offset + parameter.size();
  }
  return kernel;
}

/// Reads each declaration on a copy of the cursor, so that one which gpux does not understand costs only itself.
class SignatureScanner {
 public:
  explicit SignatureScanner(const char* text) : cursor_(text) {}

  Signatures scan() && {
    while (!cursor_.at_end()) {
      const Linkage linkage = read_linkage(cursor_);
      if (cursor_.at(".entry")) {
        scan_kernel();
      } else if (at_declaration(cursor_)) {
        scan_variables(linkage);
      } else {
        skip_item();
      }
    }
    return std::move(found_);
  }

 private:
  /// Passes one token, or a bracket with all that it holds. Returns how many comma-separated parts that has.
  std::uint64_t skip_item() {
    std::uint64_t parts = 1;
    std::size_t depth = 0;
    do {
      if (cursor_.at('{') || cursor_.at('(')) ++depth;
      if (depth > 0 && (cursor_.at('}') || cursor_.at(')'))) --depth;
      if (depth == 1 && cursor_.at(',')) ++parts;
      cursor_.skip();
    } while (depth > 0 && !cursor_.at_end());
    return parts;
  }

  void scan_kernel() {
    Cursor attempt = cursor_;
    const FunctionHeader header = read_function_header(attempt);
    KernelSignature kernel = signature_of(header);
    if (attempt.failed()) {
      kernel = {.name = kernel.name, .is_understood = false};
    } else {
      cursor_ = attempt;
    }
    while (!cursor_.at_end() && !cursor_.at('{') && !cursor_.at(';')) {
      if (!attempt.failed() && at_module_item(cursor_)) return;
      skip_item();
    }
    if (cursor_.at('{') && !kernel.name.empty()) found_.kernels.push_back(std::move(kernel));
  }

  void scan_variables(Linkage linkage) {
    Cursor attempt = cursor_;
    const Specifiers specifiers = read_specifiers(attempt);
    for (;;) {
      const Declaration declaration = read_declarator(attempt, specifiers);
      if (attempt.failed()) break;
      cursor_ = attempt;
      const std::uint64_t initialisers = cursor_.accept('=') ? skip_item() : 0;
      found_.variables.push_back(
          {.name = std::string(declaration.name.text),
           .space = declaration.space,
           .linkage = linkage,
           .type = declaration.type,
           .is_array = declaration.is_array() || declaration.vector > 1,
           .size = declaration.size() != 0 ? declaration.size() : initialisers * declaration.stride,
           .alignment = declaration.alignment});
      while (!cursor_.at_end() && !cursor_.at(',') && !cursor_.at(';')) skip_item();
      if (!cursor_.accept(',')) break;
      attempt = cursor_;
    }
    while (!cursor_.at_end() && !cursor_.at(';')) skip_item();
  }

  Cursor cursor_;
  Signatures found_;
};

/// Never fails, and leaves out what it cannot read: judging the text is the job of whoever loads it. `text` comes from
/// `normalize` or `decode`.
inline Signatures scan_signatures(std::string_view text) { return SignatureScanner(std::string(text).c_str()).scan(); }

}  // namespace gpux::detail::ptx
