// Connects a function's branches to its labels, which braces scope and which may come later.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/parser/flat_map.hpp>
#include <gpux/ptx/syntax/cursor.hpp>

namespace gpux::detail::ptx {

class Labels {
 public:
  void open() { blocks_.push_back({.first_waiting = waiting_.size()}); }

  /// False if the innermost block has the name already.
  bool define(std::string_view name, std::uint32_t position) {
    std::optional<std::uint32_t>& known = blocks_.back().positions.find_or_add(name);
    return !std::exchange(known, position);
  }

  /// A ticket to keep in an operand's `index` until `resolve`. `where` is the token to blame.
  std::uint32_t mention(std::string name, const Token& where) {
    const auto ticket = static_cast<std::uint32_t>(positions_.size());
    positions_.push_back(0);
    waiting_.push_back({.name = std::move(name), .where = where, .ticket = ticket});
    return ticket;
  }

  /// What the innermost block does not define is left to the one around it.
  void close() {
    const Block& block = blocks_.back();
    std::size_t kept = block.first_waiting;
    for (std::size_t i = kept; i < waiting_.size(); ++i) {
      if (const auto* const position = block.positions.find(waiting_[i].name)) {
        positions_[waiting_[i].ticket] = **position;
      } else {
        std::swap(waiting_[kept++], waiting_[i]);
      }
    }
    waiting_.resize(kept);
    blocks_.pop_back();
  }

  /// Replaces tickets with positions, once every block is closed.
  void resolve(std::vector<Instruction>& body, Cursor& cursor) const {
    if (!waiting_.empty()) {
      cursor.fail(waiting_.front().where, "there is no label " + quote(waiting_.front().name) + " in scope");
      return;
    }
    for (Instruction& instruction : body) {
      if (instruction.opcode != "bra"_op && instruction.opcode != "brx"_op) continue;
      for (Operand& operand : instruction.operands) {
        if (operand.kind == Operand::Kind::label) operand.index = positions_[operand.index];
      }
    }
  }

 private:
  struct Block {
    std::size_t first_waiting = 0;
    FlatMap<std::string_view, std::optional<std::uint32_t>> positions{};
  };

  struct Mention {
    std::string name;
    Token where;
    std::uint32_t ticket = 0;
  };

  std::vector<Block> blocks_;
  std::vector<Mention> waiting_;
  std::vector<std::uint32_t> positions_;
};

}  // namespace gpux::detail::ptx
