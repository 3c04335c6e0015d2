// The control flow of one region, with its calls inlined.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/jit/flow/scopes.hpp>

namespace gpux::detail::host::jit {

/// What comes after a node's steps. But for `flow`, `Node::end` is the step that does it.
enum class Ending : std::uint8_t {
  flow,     ///< On to the one successor.
  branch,   ///< To the first successor if the step's guard holds, else to the second.
  table,    ///< To the successor that the step's operand numbers.
  call,     ///< To the successor whose callee the step names; the last is for any other.
  enter,    ///< Passes the arguments of the scope's call.
  leave,    ///< Passes its results.
  barrier,  ///< The region ends for these lanes.
  exit,
  hand_over,  ///< The interpreter takes over at `end`.
};

struct Node {
  std::uint32_t scope = 0;
  const Step* begin = nullptr;  ///< Has a live set.
  const Step* end = nullptr;
  Ending ending = Ending::flow;
  std::vector<std::uint32_t> successors{};
};

inline bool is(const Step& step, ptx::Opcode opcode) {
  return step.instruction != nullptr && step.instruction->opcode == opcode;
}

inline bool moves_values(const Step& step) { return is(step, "ld"_op) || is(step, "ldu"_op) || is(step, "st"_op); }

inline bool is_block_barrier(const Step& step) {
  return (is(step, "bar"_op) || is(step, "barrier"_op)) && !step.instruction->has(".warp"_mod);
}

/// What all the regions of a kernel are cut from.
class Itinerary {
 public:
  Itinerary(const interpreter::Code& code, Scopes& scopes, unsigned threads)
      : code_(code), scopes_(scopes), threads_(threads), is_target_(code.steps.size()) {
    for (std::size_t i = 0; i < code.steps.size(); ++i) {
      for (const std::int32_t distance : code.steps[i].table) is_target_[i + static_cast<std::size_t>(distance)] = true;
    }
    for (const auto& [preset, slot] : code.launch_presets) {
      if (preset.kind == interpreter::Preset::Kind::constant) constants_[slot] = preset.value;
    }
  }

  /// Node 0 is where it starts.
  std::vector<Node> graph_from(const Step* start, std::uint32_t scope) {
    nodes_ = {{scope, start, start}};
    numbers_.clear();
    const std::uint32_t first = node_at(start, scope);
    nodes_[0].successors = {first};
    for (std::size_t i = 1; i < nodes_.size(); ++i) {
      if (nodes_[i].end == nullptr) nodes_[i] = completed(nodes_[i]);
    }
    return std::move(nodes_);
  }

 private:
  std::uint32_t add(Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<std::uint32_t>(nodes_.size() - 1);
  }

  std::uint32_t node_at(const Step* step, std::uint32_t scope) {
    const auto [found, is_new] = numbers_.try_emplace({step, scope});
    if (is_new) found->second = add({scope, step});
    return found->second;
  }

  Node completed(Node node) {
    for (node.end = node.begin;; ++node.end) {
      const Step& step = *node.end;
      if (node.end != node.begin && is_target_[static_cast<std::size_t>(node.end - code_.steps.data())]) {
        node.successors = {node_at(node.end, node.scope)};
        return node;
      }
      if (moves_stack(step)) return {node.scope, node.begin, node.begin, Ending::hand_over};
      if (ends_at(step, node)) return node;
    }
  }

  static bool moves_stack(const Step& step) {
    return is(step, "alloca"_op) || is(step, "stacksave"_op) || is(step, "stackrestore"_op);
  }

  /// If so, it fills in how.
  bool ends_at(const Step& step, Node& node) {
    if (!step.table.empty()) {
      end_with_branch(step, node);
    } else if (is(step, "trap"_op) || is(step, "brkpt"_op)) {
      ++node.end;
      node.ending = Ending::exit;
    } else if (is(step, "exit"_op) || (is(step, "ret"_op) && node.scope == 0)) {
      node.ending = Ending::exit;
    } else if (is(step, "ret"_op)) {
      const Scope scope = scopes_[node.scope];
      node.ending = Ending::leave;
      node.successors = {node_at(scope.call + 1, scope.caller)};
    } else if (is_block_barrier(step)) {
      node.ending = is_for_all(step) ? Ending::barrier : Ending::hand_over;
    } else if (is(step, "call"_op) && !is_system_call(step)) {
      end_with_call(step, node);
    } else {
      return false;
    }
    return true;
  }

  void end_with_branch(const Step& step, Node& node) {
    for (const std::int32_t distance : step.table) node.successors.push_back(node_at(&step + distance, node.scope));
    if (is(step, "brx"_op)) {
      node.ending = Ending::table;
    } else if (node.successors.front() != node.successors.back()) {
      node.ending = Ending::branch;
    } else {
      node.successors.resize(1);
    }
  }

  void end_with_call(const Step& step, Node& node) {
    node.ending = Ending::call;
    for (const std::uint32_t scope : scopes_.entered_by(step, node.scope)) {
      const std::uint32_t body = node_at(&code_.steps[scopes_[scope].callee->entry], scope);
      node.successors.push_back(add({scope, &step, &step, Ending::enter, {body}}));
    }
    if (node.successors.empty() || named_callee(code_, step) == nullptr)
      node.successors.push_back(add({node.scope, &step, &step, Ending::hand_over}));
  }

  [[nodiscard]] bool is_system_call(const Step& call) const {
    const interpreter::Callee* callee = named_callee(code_, call);
    return callee != nullptr && callee->system_call;
  }

  [[nodiscard]] std::optional<Bits> constant(const Use& use) const {
    const auto found = constants_.find(use.slot);
    return found != constants_.end() ? std::optional(found->second) : std::nullopt;
  }

  /// Whether the barrier waits for the whole block.
  [[nodiscard]] bool is_for_all(const Step& step) const {
    if (step.instruction->has(".arrive"_mod) || constant(step.in[0]).value_or(barrier_count) >= barrier_count)
      return false;
    return !has_thread_count(step) || constant(step.in[1]).value_or(0) >= threads_;
  }

  const interpreter::Code& code_;
  Scopes& scopes_;
  unsigned threads_;
  std::vector<bool> is_target_;
  std::map<Slot, Bits> constants_;
  std::vector<Node> nodes_;
  std::map<std::pair<const Step*, std::uint32_t>, std::uint32_t> numbers_;
};

}  // namespace gpux::detail::host::jit
