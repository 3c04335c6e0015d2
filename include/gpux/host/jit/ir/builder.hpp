// Writes LLVM IR as text, in the dialect that LLVM 14 and all later versions read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/host/jit/ir/value.hpp>

namespace gpux::detail::host::jit::ir {

/// Declarations and definitions by name, so that each is written once.
class Module {
 public:
  /// What the processor has, where that changes the best IR.
  struct Features {
    bool has_mask_registers = false;
    bool has_avx2 = false;
  };

  Module() = default;
  explicit Module(const Features& features) : features_(features) {}

  [[nodiscard]] const Features& features() const { return features_; }
  [[nodiscard]] bool has(const std::string& name) const { return items_.contains(name); }
  void set(const std::string& name, std::string text) { items_[name] = std::move(text); }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, item] : items_) all.append(item) += '\n';
    return all +
           "!0 = !{!\"branch_weights\", i32 2000, i32 1}\n"
           "!1 = !{!\"branch_weights\", i32 1, i32 2000}\n"
           "!2 = !{}\n";
  }

 private:
  Features features_;
  std::map<std::string, std::string> items_;
};

enum class Label : std::uint64_t {};

/// How often a condition holds.
enum class Odds : std::uint8_t { even, mostly, rarely };

/// A place that LLVM turns into registers.
struct Variable {
  Type type{};
  std::uint64_t number = 0;
};

/// One function. Its blocks may be written in any order.
class Builder {
 public:
  /// What `rewind` goes back to.
  struct Mark {
    std::size_t body;
    Label block;
  };

  explicit Builder(Module& module) : module_(module) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  [[nodiscard]] Module& module() const { return module_; }

  /// Adds a parameter.
  Value parameter(Type type) {
    const Value value = next_result(type);
    parameters_ += (parameters_.empty() ? "" : ", ") + typed(value);
    return value;
  }

  /// Puts the function into the module. `head` is such as "internal i32".
  void define(const std::string& name, std::string_view head, std::string_view attributes = "") {
    module_.set(name, "define " + std::string(head) + " @" + name + '(' + parameters_ + ") nounwind " +
                          std::string(attributes) + " {\nb0:\n" + variables_ + body_ + "}\n");
  }

  Value constant(Type type, std::uint64_t bits) { return Value{.builder = this, .type = type}.like(bits); }

  /// A vector of integers.
  Value constants(Type element, std::span<const std::uint64_t> lanes) {
    const Type type = element.times(static_cast<unsigned>(lanes.size()));
    if (std::ranges::count(lanes, lanes.front()) == std::ssize(lanes)) return constant(type, lanes.front());
    std::string list;
    for (const std::uint64_t lane : lanes) list += (list.empty() ? "<" : ", ") + typed(constant(element, lane));
    return literal(type, list + '>');
  }

  Value literal(Type type, std::string text) {
    literals_.push_back(std::move(text));
    return {.builder = this, .type = type, .kind = Value::Kind::literal, .bits = literals_.size() - 1};
  }

  Value undefined(Type type) { return literal(type, "undef"); }

  /// "%v7"
  [[nodiscard]] std::string text(const Value& value) const {
    if (value.kind == Value::Kind::result) return "%v" + std::to_string(value.bits);
    if (value.kind == Value::Kind::literal) return literals_[value.bits];
    if (!value.is_vector()) return std::to_string(value.as_signed());
    if (value.bits == 0) return "zeroinitializer";
    const std::string lane = value.type.scalar().text() + ' ' + std::to_string(value.as_signed());
    std::string list = '<' + lane;
    for (unsigned i = 1; i < value.type.lanes; ++i) list.append(", ") += lane;
    return list + '>';
  }

  /// "i32 %v7"
  [[nodiscard]] std::string typed(const Value& value) const { return value.type.text() + ' ' + text(value); }

  /// Any instruction, given as what follows "%v7 = ". If `type` is `nothing`, it has no result.
  Value emit(Type type, std::string_view instruction) {
    const Value result = next_result(type);
    if (type != nothing) body_.append(text(result)) += " = ";
    body_.append(instruction) += '\n';
    return result;
  }

  /// Declares the function, unless the module has it.
  Value call(Type result, const std::string& name, std::span<const Value> arguments) {
    std::string types;
    std::string values;
    for (const Value& argument : arguments) {
      types += (types.empty() ? "" : ", ") + argument.type.text();
      values += (values.empty() ? "" : ", ") + typed(argument);
    }
    if (!module_.has(name)) module_.set(name, "declare " + result.text() + " @" + name + '(' + types + ')');
    return emit(result, "call " + result.text() + " @" + name + '(' + values + ')');
  }
  Value call(Type result, const std::string& name, std::initializer_list<Value> arguments) {
    return call(result, name, std::span(arguments.begin(), arguments.size()));
  }

  /// Notes that a vector of conditions was made from the bits of a word.
  void remember_bits(const Value& conditions, const Value& bits) { bits_.emplace(conditions.bits, bits); }
  [[nodiscard]] const Value* bits_of(const Value& conditions) const {
    const auto found = conditions.kind == Value::Kind::result ? bits_.find(conditions.bits) : bits_.end();
    return found != bits_.end() ? &found->second : nullptr;
  }

  /// Every later result and label has at least this number.
  [[nodiscard]] std::uint64_t next_number() const { return count_; }

  Label label() { return Label{count_++}; }
  [[nodiscard]] Label block() const { return block_; }

  /// The block before must have ended.
  void begin(Label label) {
    body_.append(name_of(label).substr(1)) += ":\n";
    block_ = label;
  }

  void jump(Label to) { emit(nothing, "br label " + name_of(to)); }

  void branch(const Value& condition, Label yes, Label no, Odds odds = Odds::even) {
    std::string line = "br " + typed(condition) + ", label " + name_of(yes) + ", label " + name_of(no);
    if (odds != Odds::even) line += odds == Odds::mostly ? ", !prof !0" : ", !prof !1";
    emit(nothing, line);
  }

  /// Goes on in a new block if the condition holds.
  void continue_if(const Value& condition, Label otherwise, Odds odds = Odds::even) {
    const Label next = label();
    branch(condition, next, otherwise, odds);
    begin(next);
  }

  /// Ends this block with a jump to `label`, and begins that.
  void fall_into(Label label) {
    jump(label);
    begin(label);
  }

  Variable variable(Type type) {
    const Value place = next_result(type);
    variables_ += text(place) + " = alloca " + type.text() + '\n';
    return {type, place.bits};
  }

  Value get(const Variable& variable) {
    return emit(variable.type, "load " + variable.type.text() + ", " + place_of(variable));
  }
  void set(const Variable& variable, const Value& value) {
    emit(nothing, "store " + typed(value) + ", " + place_of(variable));
  }

  [[nodiscard]] Mark mark() const { return {body_.size(), block_}; }

  /// Drops what was written since.
  void rewind(const Mark& mark) {
    body_.resize(mark.body);
    block_ = mark.block;
  }

  static std::string name_of(Label label) { return "%b" + std::to_string(static_cast<std::uint64_t>(label)); }

 private:
  Value next_result(Type type) {
    return {.builder = this, .type = type, .kind = Value::Kind::result, .bits = count_++};
  }

  static std::string place_of(const Variable& variable) {
    return variable.type.text() + "* %v" + std::to_string(variable.number);
  }

  Module& module_;
  std::string parameters_;
  std::string variables_;
  std::string body_;
  std::vector<std::string> literals_;
  std::map<std::uint64_t, Value> bits_;
  std::uint64_t count_ = 1;
  Label block_{};
};

}  // namespace gpux::detail::host::jit::ir
