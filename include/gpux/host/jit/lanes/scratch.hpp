// Vectors in memory on the stack, and loops over them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include <gpux/core/message.hpp>
#include <gpux/host/jit/ir/memory.hpp>
#include <gpux/host/jit/lanes/site.hpp>

namespace gpux::detail::host::jit::lanes {

inline constexpr ir::Type register_type = ir::i32.times(ops::warp_size);

/// Room on the stack for so many registers. Rooms whose lives do not overlap share their memory.
class Room {
 public:
  Room(ir::Builder& builder, std::size_t registers) : builder_(builder) {
    const ir::Variable variable =
        builder.variable(register_type.times(static_cast<unsigned>(registers) * ops::warp_size));
    const std::string pointer = concat(variable.type.text(), "* %v", variable.number);
    bytes_ = "i64 -1, i8* " + builder.text(builder.emit(ir::i64, "bitcast " + pointer + " to i8*"));
    ir::call_with_pointers(builder, ir::nothing, "llvm.lifetime.start.p0i8", "i64, i8*", bytes_);
    address_ = builder.emit(ir::i64, "ptrtoint " + pointer + " to i64");
  }

  [[nodiscard]] const Value& address() const { return address_; }
  void end() const { ir::call_with_pointers(builder_, ir::nothing, "llvm.lifetime.end.p0i8", "i64, i8*", bytes_); }

 private:
  ir::Builder& builder_;
  std::string bytes_;
  Value address_;
};

inline void store_all(std::span<const Value> vectors, const Value& address) {
  for (std::size_t i = 0; i < vectors.size(); ++i) store(vectors[i], address + i * vectors[i].type.bytes());
}

inline Values load_all(ir::Type type, std::size_t count, const Value& address) {
  Values vectors;
  for (std::size_t i = 0; i < count; ++i) vectors.push_back(load(type, address + i * type.bytes()));
  return vectors;
}

inline void repeat(ir::Builder& builder, std::size_t count, const std::function<void(const Value&)>& body) {
  const ir::Variable counter = builder.variable(ir::i64);
  const ir::Label again = builder.label();
  builder.set(counter, builder.constant(ir::i64, 0));
  builder.fall_into(again);
  const Value index = builder.get(counter);
  body(index);
  builder.set(counter, index + 1);
  builder.continue_if(equal(index, count - 1), again);
}

/// `offset(index)`, of an index below `count` whose bits each add their own part to it.
inline Value by_bits(const Value& index, std::size_t count, const std::function<std::uint64_t(std::size_t)>& offset) {
  Value total = index.like(0);
  for (std::size_t low = 1, high = 2; low < count; low = high, high *= 2) {
    while (high < count && offset(high) == offset(low) * (high / low)) high *= 2;
    total = total + ((index & (high - low)) >> static_cast<unsigned>(std::countr_zero(low))) * offset(low);
  }
  return total;
}

}  // namespace gpux::detail::host::jit::lanes
