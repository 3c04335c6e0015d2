// Decides which calls are inlined, and numbers the chains of calls that result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/core/round_up.hpp>
#include <gpux/host/jit/program.hpp>
#include <gpux/host/kernel/plan.hpp>
#include <gpux/host/ops/address.hpp>

namespace gpux::detail::host::jit {

/// Over all inlined calls. Further calls are left to the interpreter.
inline constexpr std::size_t most_inlined_instructions = 40'000;
/// Of those, for calls through a pointer inside one another: their chains multiply, and few of them ever run.
inline constexpr std::size_t most_guessed_instructions = 1'000;

/// The callee of a direct call.
inline const interpreter::Callee* named_callee(const interpreter::Code& code, const Step& call) {
  const ptx::Operand& operand = callee_of(*call.instruction);
  return operand.kind == ptx::Operand::Kind::function ? &code.callees[operand.index] : nullptr;
}

class Scopes {
 public:
  Scopes(const KernelPlan& plan, const interpreter::Code& code, std::vector<Scope>& scopes)
      : plan_(plan), code_(code), scopes_(scopes) {
    scopes_ = {{.stack_top = plan.kernel().frame.size}};
    for (const Routine& routine : plan.routines) deepest_stack_ += routine.frame.size + routine.frame.alignment;
    deepest_stack_ = std::min(deepest_stack_, most_stack_bytes);
  }

  const Scope& operator[](std::uint32_t scope) const { return scopes_[scope]; }

  /// No scope's stack reaches higher.
  [[nodiscard]] std::uint64_t deepest_stack() const { return deepest_stack_; }

  [[nodiscard]] const Routine& routine_of(std::uint32_t scope) const {
    return scope == 0 ? plan_.kernel() : *scopes_[scope].callee->routine;
  }

  /// The scopes that a call may enter, as far as they are inlined.
  const std::vector<std::uint32_t>& entered_by(const Step& call, std::uint32_t from) {
    const auto [found, is_new] = entered_.try_emplace({&call, from});
    if (!is_new) return found->second;
    const interpreter::Callee* named = named_callee(code_, call);
    const bool is_guess = pointer_calls_to(from) + (named == nullptr ? 1 : 0) > 1;
    for (const interpreter::Callee& callee : code_.callees) {
      if (is_guess && guessed_instructions_ > most_guessed_instructions) break;
      const bool fits = named != nullptr ? &callee == named : may_be_called_by(callee, call);
      if (!fits || !can_inline(callee, from)) continue;
      const Frame& frame = callee.routine->frame;
      const auto begin = static_cast<std::uint32_t>(round_up(scopes_[from].stack_top, frame.alignment));
      if (begin + frame.size > deepest_stack_) continue;
      instructions_ += callee.routine->function.body.size();
      if (is_guess) guessed_instructions_ += callee.routine->function.body.size();
      found->second.push_back(static_cast<std::uint32_t>(scopes_.size()));
      scopes_.push_back({from, &call, &callee, begin, begin + frame.size});
    }
    return found->second;
  }

 private:
  [[nodiscard]] bool may_be_called_by(const interpreter::Callee& callee, const Step& call) const {
    return callee.routine != nullptr && std::ranges::binary_search(address_taken_, callee.routine->index) &&
           callee.parameters.size() + 1 == call.in.size() && callee.results.size() == call.out.size();
  }

  [[nodiscard]] int pointer_calls_to(std::uint32_t scope) const {
    int count = 0;
    for (; scope != 0; scope = scopes_[scope].caller) {
      if (named_callee(code_, *scopes_[scope].call) == nullptr) ++count;
    }
    return count;
  }

  /// Not a recursive call.
  [[nodiscard]] bool can_inline(const interpreter::Callee& callee, std::uint32_t from) const {
    if (callee.routine == nullptr || instructions_ > most_inlined_instructions) return false;
    for (; from != 0; from = scopes_[from].caller) {
      if (scopes_[from].callee == &callee) return false;
    }
    return true;
  }

  const KernelPlan& plan_;
  const interpreter::Code& code_;
  std::vector<Scope>& scopes_;
  std::vector<std::uint32_t> address_taken_ = functions_with_address_taken(plan_.image->module());
  std::map<std::pair<const Step*, std::uint32_t>, std::vector<std::uint32_t>> entered_;
  std::size_t instructions_ = 0;
  std::size_t guessed_instructions_ = 0;
  std::uint64_t deepest_stack_ = 0;
};

}  // namespace gpux::detail::host::jit
