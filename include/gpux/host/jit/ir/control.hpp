// Branches and loops, written from functions that write their bodies.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <gpux/host/jit/ir/operations.hpp>

namespace gpux::detail::host::jit::ir {

using Values = std::vector<Value>;

/// A block that is written later, once it is known what it must do.
struct Gap {
  static Gap leave(Builder& builder) {
    const Gap gap{builder.label(), builder.label()};
    builder.jump(gap.start);
    builder.begin(gap.end);
    return gap;
  }

  /// Between other blocks.
  void fill(Builder& builder, const std::function<void()>& body) const {
    builder.begin(start);
    body();
    builder.jump(end);
  }

  Label start{};
  Label end{};
};

/// Where several ways to compute the same values meet.
class Confluence {
 public:
  explicit Confluence(Builder& builder) : builder_(builder), label_(builder.label()) {}

  /// Ends the current block.
  void arrive(const Values& values = {}) {
    lists_.resize(values.size());
    types_.clear();
    for (std::size_t i = 0; i < values.size(); ++i) {
      lists_[i] += (lists_[i].empty() ? " [" : ", [") + builder_.text(values[i]) + ", " +
                   Builder::name_of(builder_.block()) + ']';
      types_.push_back(values[i].type);
    }
    builder_.jump(label_);
  }

  /// Begins the block in which they meet.
  Values meet() {
    builder_.begin(label_);
    Values values;
    for (std::size_t i = 0; i < types_.size(); ++i)
      values.push_back(builder_.emit(types_[i], "phi " + types_[i].text() + lists_[i]));
    return values;
  }

 private:
  Builder& builder_;
  Label label_;
  std::vector<Type> types_;
  std::vector<std::string> lists_;
};

/// Both sides give values of the same types.
inline Values choose(const Value& condition, Odds odds, const std::function<Values()>& yes,
                     const std::function<Values()>& no) {
  if (condition.is_constant()) return condition.is(0) ? no() : yes();
  Builder& b = *condition.builder;
  Confluence both(b);
  const Label otherwise = b.label();
  b.continue_if(condition, otherwise, odds);
  both.arrive(yes());
  b.begin(otherwise);
  both.arrive(no());
  return both.meet();
}

inline void when(const Value& condition, Odds odds, const std::function<void()>& body) {
  if (condition.is(0)) return;
  Builder& b = *condition.builder;
  const Label end = b.label();
  b.continue_if(condition, end, odds);
  body();
  b.fall_into(end);
}

/// Calls a function that `body` writes from its parameters, unless the module has one of that name.
inline Value call_shared(const std::string& name, Type result, const Values& arguments,
                         const std::function<Value(const Values&)>& body) {
  Builder& caller = *arguments.front().builder;
  if (!caller.module().has(name)) {
    Builder b(caller.module());
    Values parameters;
    for (const Value& argument : arguments) parameters.push_back(b.parameter(argument.type));
    const Value value = body(parameters);
    b.emit(nothing, result == nothing ? "ret void" : "ret " + b.typed(value));
    b.define(name, "internal " + result.text(), "noinline");
  }
  return caller.call(result, name, arguments);
}

/// Calls `body` with the number of each bit that is set in `mask`, which is not zero, from the lowest.
inline void for_each_bit(const Value& mask, const std::function<void(const Value&)>& body) {
  Builder& b = *mask.builder;
  const Variable left = b.variable(mask.type);
  const Label again = b.label();
  b.set(left, mask);
  b.fall_into(again);
  const Value bits = b.get(left);
  body(intrinsic("cttz", {bits}, {b.constant(i1, 1)}));
  const Value rest = bits & (bits - 1);
  b.set(left, rest);
  b.continue_if(equal(rest, 0), again);
}

}  // namespace gpux::detail::host::jit::ir
