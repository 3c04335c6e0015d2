// Reads what stands outside functions: a module's header, declarations, aliases and debug information.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/ptx/parser/context.hpp>
#include <gpux/ptx/parser/functions.hpp>
#include <gpux/ptx/syntax/declaration.hpp>
#include <gpux/ptx/syntax/preamble.hpp>

namespace gpux::detail::ptx {

class ModuleReader {
 public:
  explicit ModuleReader(Context& context)
      : context_(context), cursor_(context.cursor), module_(context.module), functions_(context) {}

  void read() {
    module_.version = read_version(cursor_);
    if (!cursor_.at(".target")) cursor_.fail_expecting(".target");
    while (!cursor_.at_end()) read_item();
    if (cursor_.failed()) return;
    resolve_aliases();
    size_open_parameters();
  }

 private:
  struct Alias {
    std::uint32_t target;
    Token where;
  };

  void read_item() {
    if (cursor_.accept(".target")) {
      read_target();
    } else if (cursor_.accept(".address_size")) {
      read_address_size(cursor_);
    } else if (cursor_.accept(".file")) {
      const auto [number, path] = read_file_directive(cursor_);
      module_.files[number] = path;
    } else if (cursor_.accept(".section")) {
      skip_section();
    } else if (cursor_.accept(".alias")) {
      read_alias();
    } else if (!functions_.read_shared_item()) {
      cursor_.fail_expecting("a kernel, a function, a variable or a directive");
    }
  }

  void read_target() {
    const Token start = cursor_.peek();
    do {
      const Token option = cursor_.expect(Token::Kind::name, "a target such as sm_80");
      std::string_view name = option.text;
      if (name.starts_with("sm_") || name.starts_with("compute_")) {
        if (!is_digit(name.back())) name.remove_suffix(1);
        module_.target = NumberedName(name).number;
      } else if (name == "debug") {
        module_.debug = true;
      } else if (name != "texmode_unified" && name != "texmode_independent") {
        cursor_.fail(option, "gpux does not support the target option " + quote(name));
      }
    } while (cursor_.accept(','));
    if (module_.target == 0 || module_.target == NumberedName::no_number)
      cursor_.fail(start, "expected a target such as sm_80");
  }

  void skip_section() {
    if (!cursor_.accept(Token::Kind::word)) cursor_.expect(Token::Kind::name, "a section's name");
    cursor_.expect('{');
    while (!cursor_.at('}') && !cursor_.at('{') && !cursor_.at_end() && !cursor_.at(Token::Kind::invalid)) {
      cursor_.skip();
    }
    cursor_.expect('}');
  }

  void read_alias() {
    const Token where = cursor_.peek();
    const std::uint32_t alias = read_function_name(context_);
    cursor_.expect(',');
    const std::uint32_t target = read_function_name(context_);
    cursor_.expect(';');
    if (!cursor_.failed() && !aliases_.emplace(alias, Alias{target, where}).second) {
      cursor_.fail(where, quote(where.text) + " is already an alias");
    }
  }

  void resolve_aliases() {
    if (aliases_.empty()) return;
    for (const auto& [index, alias] : aliases_) {
      if (module_.functions[index].is_defined || !module_.functions[alias.target].is_defined ||
          context_.prototype_of(index) != context_.prototype_of(alias.target)) {
        cursor_.fail(alias.where, "an alias has no body, and names a function with a body and its prototype");
      }
    }
    for (Variable& variable : module_.variables) {
      for (Relocation& relocation : variable.relocations) resolve_alias(relocation.target);
    }
    for (Function& function : module_.functions) {
      for (Instruction& instruction : function.body) {
        for (Operand& operand : instruction.operands) resolve_alias(operand);
      }
    }
  }

  void size_open_parameters() {
    for (Function& function : module_.functions) {
      if (function.is_kernel || function.parameters.empty() || function.parameters.back().is_register) continue;
      Variable& last = function.variables[function.parameters.back().index];
      if (last.size == 0) last.size = context_.largest_open_argument;
    }
  }

  void resolve_alias(Operand& operand) const {
    if (operand.kind != Operand::Kind::function) return;
    if (const auto alias = aliases_.find(operand.index); alias != aliases_.end()) operand.index = alias->second.target;
  }

  Context& context_;
  Cursor& cursor_;
  Module& module_;
  FunctionReader functions_;
  std::map<std::uint32_t, Alias> aliases_;
};

}  // namespace gpux::detail::ptx
