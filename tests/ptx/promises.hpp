// What the front end promises of any text whatever, for the tests and the fuzzer to check.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/ptx/link.hpp>
#include <gpux/ptx/parse.hpp>
#include <gpux/ptx/signatures.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::test {

/// Remembers the first promise that is broken.
class PromiseChecker {
 public:
  /// Empty if all are kept.
  static std::string broken_promise(std::string_view text) {
    PromiseChecker checker;
    checker.check(text);
    return checker.broken_;
  }

 private:
  using Module = detail::ptx::Module;
  using Function = detail::ptx::Function;
  using Operand = detail::ptx::Operand;

  void require(bool holds, std::string_view promise) {
    if (!holds && broken_.empty()) broken_ = promise;
  }

  void check(std::string_view text) {
    const std::string normal = detail::ptx::normalize(text);
    require(std::ranges::all_of(normal, [](unsigned char c) { return c != 0 && c != '\r' && c < 0x80; }),
            "normal text is ASCII without NUL or CR");
    require(detail::ptx::normalize(normal) == normal, "normal text stays as it is");

    const auto signatures = detail::ptx::scan_signatures(normal);
    const auto module = detail::ptx::parse(std::string(text), "name");
    const std::vector<detail::ptx::Unit> alone{{"name", std::string(text)}};
    const auto linked = detail::ptx::link(alone);
    if (!module) {
      require(module.error().code() == Errc::compile_failed, "bad text fails to compile");
      const std::string& message = module.error().message();
      const bool has_own_names = normal.starts_with(detail::ptx::Origins::opening);
      require(has_own_names || (message.starts_with("name:") && !message.starts_with("name:0")),
              "an error names its line");
      return;
    }
    for (const auto& variable : module->variables) check(*module, variable);
    for (const Function& function : module->functions) {
      check(*module, function);
      if (function.is_kernel && function.is_defined) compare(function, signatures);
    }
    if (linked) require(detail::ptx::parse(*linked, "linked").has_value(), "a valid module stays valid when linked");
  }

  void check(const Module& module, const detail::ptx::Variable& variable) {
    require(std::has_single_bit(variable.alignment), "an alignment is a power of two");
    require(variable.initial.size() <= variable.size, "an initialiser fits its variable");
    for (const auto& relocation : variable.relocations) {
      require(relocation.offset + relocation.size <= variable.initial.size(), "a relocation lies in its initialiser");
      check(module, Function{}, relocation.target);
    }
  }

  void check(const Module& module, const Function& function) {
    for (const auto& variable : function.variables) check(module, variable);
    for (const auto* list : {&function.parameters, &function.results}) {
      for (const auto& [is_register, index] : *list) {
        require(index < (is_register ? function.registers.size() : function.variables.size()), "a parameter exists");
      }
    }
    for (const auto& instruction : function.body) {
      require(instruction.offset < module.text.size(), "an instruction lies in the text");
      if (const auto& guard = instruction.guard) {
        require(guard->predicate < function.registers.size() &&
                    function.registers[guard->predicate] == detail::ptx::Type::pred,
                "a guard is a predicate");
      }
      require(std::ranges::is_sorted(instruction.operands, {}, &Operand::position), "operands keep their order");
      for (const Operand& operand : instruction.operands) check(module, function, operand);
    }
  }

  void check(const Module& module, const Function& function, const Operand& operand) {
    using Kind = Operand::Kind;
    const std::size_t index = operand.index;
    switch (operand.kind) {
      case Kind::reg:
        require(index < function.registers.size() && bits_of(function.registers[index]) >= bits_of(operand.type),
                "a register exists and is wide enough");
        require(operand.value == 0 || operand.role == Operand::Role::address, "only an address has an offset");
        break;
      case Kind::immediate:
        require(operand.value == detail::ptx::low_bits(operand.value, bits_of(operand.type)), "a constant fits");
        require(operand.role != Operand::Role::write, "a constant is not written");
        break;
      case Kind::special:
        require(index < detail::ptx::special_names.size(), "a special register exists");
        require(operand.role == Operand::Role::read, "a special register is only read");
        break;
      case Kind::local_variable: require(index < function.variables.size(), "a function's variable exists"); break;
      case Kind::module_variable: require(index < module.variables.size(), "a module's variable exists"); break;
      case Kind::function: require(index < module.functions.size(), "a function exists"); break;
      case Kind::label: require(index <= function.body.size(), "a label lies in its function"); break;
      case Kind::sink: require(operand.role == Operand::Role::write, "a sink is only written"); break;
    }
  }

  void compare(const Function& kernel, const detail::ptx::Signatures& signatures) {
    const auto found = std::ranges::find(signatures.kernels, kernel.name, &detail::ptx::KernelSignature::name);
    if (found == signatures.kernels.end()) require(false, "the scan finds every kernel");
    if (!broken_.empty()) return;
    const auto are_alike = [&](const auto& parsed, const auto& scanned) {
      const auto& variable = kernel.variables[parsed.index];
      return variable.size == scanned.size && variable.alignment == scanned.alignment && variable.type == scanned.type;
    };
    require(std::ranges::equal(kernel.parameters, found->parameters, are_alike), "scan and parse agree on parameters");
    require(kernel.required_block == found->required_block && kernel.largest_block == found->largest_block,
            "scan and parse agree on a block's shape");
  }

  std::string broken_;
};

}  // namespace gpux::test
