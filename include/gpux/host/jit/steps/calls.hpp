// Passes the arguments and the results of a call that is inlined.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <gpux/host/interpreter/observer.hpp>
#include <gpux/host/jit/access/local.hpp>
#include <gpux/host/jit/steps/emitter.hpp>

namespace gpux::detail::host::jit {

/// A register or a `.param` variable of one scope, as bytes.
class Passed {
 public:
  Passed(Emitter& e, const Use& use, std::uint32_t scope) : e_(e), use_(use), datum_(read_in(scope)) {}

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(packed_size(use_)); }

  /// The widest that can be moved at `offset`, or what was last written there.
  [[nodiscard]] unsigned piece_at(std::uint32_t offset) const {
    if (!use_.is_variable) return std::max(datum_.element().bytes(), 1U);
    const auto known = e_.flow.passed.find(address() + offset);
    return known != e_.flow.passed.end() ? known->second.element().bytes() : 4;
  }

  [[nodiscard]] bool fits(std::uint32_t offset, unsigned bytes) const {
    return offset + bytes <= size() &&
           (!use_.is_variable || local::fits_cell(address() + offset, ir::integer(bytes * 8)));
  }

  [[nodiscard]] Datum read(std::uint32_t offset, ir::Type element) const {
    if (use_.is_variable) return local::read_fixed(e_, address() + offset, element);
    return resized(offset == 0 ? datum_ : datum_of(value_of(resized(datum_, ir::i64)) >> Bits{offset} * 8), element);
  }

  void write(std::uint32_t offset, const Datum& piece) {
    if (use_.is_variable) {
      local::write_fixed(e_, address() + offset, piece, true);
      return;
    }
    const Datum shifted = resized(piece, ir::i64) * e_.constant(ir::i64, Bits{1} << (offset * 8));
    datum_ = offset == 0 ? piece : resized(datum_, ir::i64) + shifted;
    e_.write(use_, resized(datum_, element_of(use_.type)));
  }

 private:
  Datum read_in(std::uint32_t scope) {
    e_.scope = scope;
    return e_.read(use_);
  }

  [[nodiscard]] std::uint32_t address() const { return static_cast<std::uint32_t>(datum_.offsets[0]); }

  Emitter& e_;
  Use use_;
  Datum datum_;
};

inline void pass(Emitter& e, std::span<const Use> from, std::uint32_t from_scope, std::span<const Use> to,
                 std::uint32_t to_scope) {
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    const Passed source(e, from[i], from_scope);
    Passed target(e, to[i], to_scope);
    const std::uint32_t size = std::min({source.size(), target.size(), to[i].is_variable ? ~0U : bytes_of(to[i].type)});
    for (std::uint32_t offset = 0; offset < size;) {
      unsigned bytes = source.piece_at(offset);
      while (offset + bytes > size || !source.fits(offset, bytes) || !target.fits(offset, bytes)) bytes /= 2;
      target.write(offset, source.read(offset, ir::integer(bytes * 8)));
      offset += bytes;
    }
  }
}

/// A register that may be read before it is written holds zero. The interpreter has zeros in them too at the start.
inline void clear(Emitter& e, std::span<const Slot> slots) {
  for (const Slot slot : slots) {
    if (slot == e.translation.code.frame || e.presets.find(slot) != nullptr) continue;
    e.flow.slots[slot] = share(datum_of(e.constant(element_of(e.translation.code.slots[slot].width), 0)));
  }
}

inline void enter_scope(Emitter& e, std::uint32_t number) {
  const Scope scope = e.translation.scopes[number];
  clear(e, scope.callee->read_before_written);
  pass(e, std::span(scope.call->in).subspan(1), scope.caller, scope.callee->parameters, number);
}

inline void leave_scope(Emitter& e, std::uint32_t number) {
  const Scope scope = e.translation.scopes[number];
  pass(e, scope.callee->results, number, scope.call->out, scope.caller);
}

}  // namespace gpux::detail::host::jit
