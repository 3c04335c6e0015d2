// The dense `mma` and `wmma.mma` on f16, bf16, tf32 and 8-bit integers, each form as one function of the module.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gpux/core/message.hpp>
#include <gpux/host/jit/ir/memory.hpp>
#include <gpux/host/jit/lanes/arrange.hpp>
#include <gpux/host/jit/lanes/fragments.hpp>
#include <gpux/host/jit/lanes/tensor_sum.hpp>
#include <gpux/host/ops/matrix/sparsity.hpp>
#include <gpux/host/ops/matrix/wmma.hpp>

namespace gpux::detail::host::jit::lanes {
namespace tensor {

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

/// Of a fragment, without those that only repeat others.
inline std::size_t registers_of(const ops::Tiling& tiling) {
  return std::size_t{tiling.size.rows} * tiling.size.columns * ptx::bits_of(tiling.size.type) / 32 / ops::warp_size;
}

/// D = A × B + C.
struct Product {
  ops::Tiling a, b, c, d;
  std::size_t steps;  ///< In how many a tensor core adds the products.

  static std::optional<Product> of(const ptx::Instruction& instruction) {
    using enum ptx::Type;
    const bool is_wmma = instruction.opcode == "wmma"_op && instruction.has(".mma"_mod);
    if ((!is_wmma && instruction.opcode != "mma"_op) || ops::is_sparse(instruction)) return std::nullopt;
    const auto [d_type, a_type, b_type, c_type] = ops::wmma::types_of(instruction);
    const auto [m, n, k] = instruction.shape;
    if (a_type != bf16 && a_type != tf32 && a_type != s8 && a_type != u8 && (a_type != f16 || k == 4))
      return std::nullopt;
    using ops::Tiling;
    return Product{Tiling::of_a(a_type, m, k), Tiling::of_b(b_type, k, n), Tiling::of_accumulator(c_type, m, n),
                   Tiling::of_accumulator(d_type, m, n), is_wmma && a_type == tf32 ? 2U : 1U};
  }
};

/// The body of a product's function. It finds the registers of A, B and C at an address, and leaves those of D there.
class ProductWriter {
 public:
  ProductWriter(Site& site, const Product& product, const Value& registers)
      : site_(site),
        builder_(site.builder),
        product_(product),
        registers_(registers),
        packed_(ops::Tiling::elements_in_register(product.a.size.type)),
        in_a_(inverse(places_of(product.a))),
        planes_(builder_, 3 * registers_of(product.a)),
        sums_(builder_, std::size_t{rows()} * columns() / ops::warp_size) {}

  /// Gives whether D may be wrong.
  Value write() {
    decode_a();
    std::vector<Term> terms = decode_b();
    lay_out_c();
    const ir::Variable doubts = builder_.variable(row_type());
    builder_.set(doubts, builder_.constant(row_type(), 0));
    for_each_row([&](const Value& row) {
      fetch_a(row, terms);
      const Value address = sums_.address() + row * row_type().bytes();
      store(add_terms(terms, load(row_type(), address), doubts), address);
    });
    site_.doubt(is_negative(builder_.get(doubts)));
    deal_out_d();
    return site_.any_doubt();
  }

 private:
  static constexpr ir::Type piece_type = ir::i32.times(piece_bytes / 4);
  static constexpr std::size_t pieces_in_register = register_type.bytes() / piece_bytes;

  [[nodiscard]] unsigned rows() const { return product_.d.size.rows; }
  [[nodiscard]] unsigned columns() const { return product_.d.size.columns; }
  [[nodiscard]] ir::Type row_type() const { return ir::i32.times(columns()); }
  [[nodiscard]] Value source(std::size_t index) const { return registers_ + index * register_type.bytes(); }
  [[nodiscard]] std::size_t plane_bytes() const { return registers_of(product_.a) * register_type.bytes(); }

  /// The planes of A keep the order of its registers.
  void decode_a() {
    for (std::size_t i = 0; i < registers_of(product_.a); ++i) {
      const Values planes = planes_of(site_, product_.a.size.type, load(register_type, source(i)));
      for (std::size_t plane = 0; plane < planes.size(); ++plane) {
        store(planes[plane], planes_.address() + (plane * plane_bytes() + i * register_type.bytes()));
      }
    }
  }

  std::vector<Term> decode_b() {
    const Places of_elements = places_of(product_.b);
    Places of_words;
    for (std::size_t i = 0; i < of_elements.size(); i += packed_) {
      of_words.push_back(of_elements[i] / columns() / packed_ * columns() + of_elements[i] % columns());
    }
    const Values pieces = load_all(piece_type, of_words.size() / piece_type.lanes, source(registers_of(product_.a)));
    std::vector<Term> terms;
    for (const Value& words : vectors_of(arrange(pieces, of_words), columns())) {
      terms.push_back({{}, planes_of(site_, product_.b.size.type, words)});
    }
    return terms;
  }

  /// Row after row, with 32 bits for each element.
  void lay_out_c() {
    const Value address = source(registers_of(product_.a) + registers_of(product_.b));
    Values pieces;
    if (product_.c.size.type == ptx::Type::f16) {
      for (const Value& halves : load_all(ir::i16.times(8), registers_of(product_.c) * pieces_in_register, address)) {
        const Value wide = widen(site_.target, ops::f16, halves);
        pieces.insert(pieces.end(), {slice(wide, 0, 4), slice(wide, 4, 4)});
      }
    } else {
      pieces = load_all(piece_type, registers_of(product_.c) * pieces_in_register, address);
    }
    store_all(vectors_of(arrange(pieces, places_of(product_.c)), columns()), sums_.address());
  }

  void deal_out_d() {
    const Places places = inverse(places_of(product_.d));
    const Values pieces = load_all(piece_type, places.size() / piece_type.lanes, sums_.address());
    Values vectors = vectors_of(arrange(pieces, places), ops::warp_size);
    if (product_.d.size.type == ptx::Type::f16) {
      for (Value& vector : vectors) {
        vector = narrow(site_, ops::f16, vector);
        // A tensor core's zero is never negative, but a conversion's may be.
        if (accumulator() == ops::f16) vector = select(equal(magnitude(vector), 0), vector.like(0), vector);
      }
    }
    store_all(vectors, registers_);
  }

  void for_each_row(const std::function<void(const Value&)>& body) {
    const ir::Variable counter = builder_.variable(ir::i64);
    const ir::Label again = builder_.label();
    builder_.set(counter, builder_.constant(ir::i64, 0));
    builder_.fall_into(again);
    const Value row = builder_.get(counter);
    body(row);
    builder_.set(counter, row + 1);
    builder_.continue_if(equal(row, rows() - 1), again);
  }

  /// Where the word with this element of A is, in each plane.
  [[nodiscard]] std::uint64_t offset_in_a(std::size_t row, std::size_t column) const {
    return in_a_[row * product_.a.size.columns + column] / packed_ * 4;
  }

  /// Each bit of an element's row and column adds its own part to its offset.
  void fetch_a(const Value& row, std::vector<Term>& terms) const {
    Value address = planes_.address() + (row & 7) * offset_in_a(1, 0);
    for (unsigned bit = 8; bit < rows(); bit *= 2) address = address + (row & bit) * (offset_in_a(bit, 0) / bit);
    for (std::size_t word = 0; word < terms.size(); ++word) {
      for (std::size_t plane = 0; plane < terms[word].b.size(); ++plane) {
        terms[word].a.push_back(load(ir::i32, address + (plane * plane_bytes() + offset_in_a(0, word * packed_))));
      }
    }
  }

  [[nodiscard]] FloatFormat accumulator() const {
    return product_.c.size.type == product_.d.size.type ? ops::format_of(product_.d.size.type) : ops::f32;
  }

  Value add_terms(std::span<const Term> terms, Value total, const ir::Variable& doubts) {
    if (!ptx::is_float(product_.a.size.type)) return add_integers(site_, terms, total);
    const std::size_t count = terms.size() / product_.steps;
    for (std::size_t first = 0; first < terms.size(); first += count) {
      const FloatSum step = add_floats(accumulator(), terms.subspan(first, count), total);
      builder_.set(doubts, builder_.get(doubts) | step.doubt);
      total = step.bits;
    }
    return total;
  }

  Site& site_;
  ir::Builder& builder_;
  const Product& product_;
  Value registers_;
  unsigned packed_;  ///< Factors in a word.
  Places in_a_;      ///< Of A's elements, among those of its registers.
  Room planes_;
  Room sums_;
};

/// Gives its name.
inline std::string define(const Context& caller, const ptx::Instruction& instruction, const Product& product) {
  const auto [m, n, k] = instruction.shape;
  std::string name = concat(ptx::name_of(instruction.opcode), ".m", m, 'n', n, 'k', k,
                            instruction.has(".satfinite"_mod) ? ".satfinite" : "", caller.flushes ? ".flushing" : "");
  for (const ptx::Type type : instruction.types) name += ptx::name_of(type);
  if (caller.builder.module().has(name)) return name;
  ir::Builder builder(caller.builder.module());
  const Context context{builder, caller.target, caller.flushes, {}};
  Site site(context, instruction, {});
  const Value doubt = ProductWriter(site, product, builder.parameter(ir::i64)).write();
  builder.emit(ir::nothing, "ret " + builder.typed(doubt));
  builder.define(name, "internal i1", "noinline");
  return name;
}

}  // namespace tensor

/// For a whole warp, with the bits that `ops/matrix/` gives. Sources and results are vectors, in the order of a
/// `WarpFunction`'s. Gives nothing, and writes nothing, for any other instruction.
inline std::optional<Values> multiply_fragments(const Context& context, const ptx::Instruction& instruction,
                                                std::span<const Value> in) {
  const std::optional<tensor::Product> product = tensor::Product::of(instruction);
  if (!product) return std::nullopt;
  const std::size_t results = instruction.operands.size() - in.size();
  Values sources;
  for (const ops::Tiling& tiling : {product->a, product->b, product->c}) {
    const std::span<const Value> needed = in.first(tensor::registers_of(tiling));
    sources.insert(sources.end(), needed.begin(), needed.end());
    const ptx::Operand& first = instruction.operands[instruction.operands.size() - in.size()];
    in = in.subspan(
        static_cast<std::size_t>(std::ranges::count(instruction.operands, first.position, &ptx::Operand::position)));
  }
  const tensor::Room room(context.builder, std::max(sources.size(), results));
  tensor::store_all(sources, room.address());
  const Value doubt = context.builder.call(ir::i1, tensor::define(context, instruction, *product), {room.address()});
  const Values computed = tensor::load_all(tensor::register_type, results, room.address());
  room.end();
  return choose(doubt, ir::Odds::rarely, context.by_definition, [&] { return computed; });
}

}  // namespace gpux::detail::host::jit::lanes
