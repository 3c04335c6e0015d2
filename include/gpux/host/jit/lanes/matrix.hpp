// The dense `mma` and `wmma.mma` on f16, bf16, tf32 and 8-bit integers, each form as one function of the module.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gpux/host/jit/ir/memory.hpp>
#include <gpux/host/jit/lanes/arrange.hpp>
#include <gpux/host/jit/lanes/fragments.hpp>
#include <gpux/host/jit/lanes/scratch.hpp>
#include <gpux/host/jit/lanes/subroutine.hpp>
#include <gpux/host/jit/lanes/tensor_sum.hpp>
#include <gpux/host/ops/matrix/sparsity.hpp>
#include <gpux/host/ops/matrix/wmma.hpp>

namespace gpux::detail::host::jit::lanes {
namespace tensor {

/// D = A × B + C.
struct Product {
  ops::Tiling a, b, c, d;
  std::size_t steps;   ///< In how many a tensor core adds the products.
  bool is_transposed;  ///< A is the instruction's second factor, and B its first.

  static std::optional<Product> of(const ptx::Instruction& instruction) {
    using enum ptx::Type;
    using ops::Tiling;
    const bool is_wmma = instruction.opcode == "wmma"_op && instruction.has(".mma"_mod);
    if ((!is_wmma && instruction.opcode != "mma"_op) || ops::is_sparse(instruction)) return std::nullopt;
    const auto [d_type, a_type, b_type, c_type] = ops::wmma::types_of(instruction);
    auto [m, n, k] = instruction.shape;
    if (a_type != bf16 && a_type != tf32 && a_type != s8 && a_type != u8 && (a_type != f16 || k == 4))
      return std::nullopt;
    const bool by_columns = Tiling::of_accumulator(d_type, m, n).layout == ptx::Layout::column;
    if (by_columns) std::swap(m, n);
    return Product{Tiling::of_a(a_type, m, k),           Tiling::of_b(b_type, k, n),
                   Tiling::of_accumulator(c_type, m, n), Tiling::of_accumulator(d_type, m, n),
                   is_wmma && a_type == tf32 ? 2U : 1U,  by_columns};
  }
};

/// The body of a product's function, which is given the address of the registers of A, B, C and D.
///
/// It works on strips of eight neighbours in a row of D. Their lanes hold the even columns and then the odd ones, as
/// two registers of an f32 accumulator do, so that only B is rearranged. Its loops are short, which lets LLVM compile
/// them quickly and the processor overlap their rounds.
class ProductWriter {
 public:
  ProductWriter(Site& site, const Product& product, const Value& registers)
      : site_(site),
        builder_(site.builder),
        product_(product),
        a_(registers),
        b_(a_ + bytes_of(product.a)),
        c_(b_ + bytes_of(product.b)),
        d_(c_ + bytes_of(product.c)),
        packed_(ops::Tiling::elements_in_register(product.a.size.type)),
        planes_(count_planes(product.a.size.type)),
        a_planes_(Room(builder_, planes_ * product.a.registers()).address()),
        b_planes_(Room(builder_, planes_ * product.b.registers()).address()) {}

  /// Gives whether D may be wrong.
  Value write() {
    arrange_b();
    decode(product_.a, a_, a_planes_);
    decode(product_.b, b_, b_planes_);
    if (!ptx::is_float(product_.a.size.type)) {
      repeat(builder_, strips(),
             [&](const Value& strip) { put(strip, add_integers(site_, terms(strip, 0), get(product_.c, c_, strip))); });
      return builder_.constant(ir::i1, 0);
    }
    const ir::Variable doubts = builder_.variable(strip_type);
    builder_.set(doubts, builder_.constant(strip_type, 0));
    for (std::size_t step = 0; step < product_.steps; ++step) add_step(step, doubts);
    return any(is_negative(builder_.get(doubts)));
  }

 private:
  static constexpr unsigned strip_width = 8;
  static constexpr ir::Type strip_type = ir::i32.times(strip_width);
  static constexpr ir::Type piece_type = ir::i32.times(piece_bytes / 4);

  static constexpr std::uint64_t lane_of(std::uint64_t column) { return column / 2 + column % 2 * (strip_width / 2); }
  static std::size_t bytes_of(const ops::Tiling& tiling) { return tiling.registers() * register_type.bytes(); }

  [[nodiscard]] std::size_t rows() const { return product_.d.size.rows; }
  [[nodiscard]] std::size_t columns() const { return product_.d.size.columns; }
  [[nodiscard]] std::size_t words() const { return product_.a.size.columns / packed_; }

  /// They are numbered down the columns.
  [[nodiscard]] std::size_t strips() const { return rows() * columns() / strip_width; }

  /// Puts the words of B in the order in which the strips need them.
  void arrange_b() const {
    const Places of_elements = places_of(product_.b);
    Places of_words;
    for (std::size_t i = 0; i < of_elements.size(); i += packed_) {
      const std::uint64_t word = of_elements[i] / columns() / packed_;
      const std::uint64_t column = of_elements[i] % columns();
      of_words.push_back((column / strip_width * words() + word) * strip_width + lane_of(column % strip_width));
    }
    const Values pieces = load_all(piece_type, of_words.size() / piece_type.lanes, b_);
    store_all(vectors_of(arrange(pieces, of_words), strip_width), b_);
  }

  /// Each plane keeps the order of the words.
  void decode(const ops::Tiling& tiling, const Value& from, const Value& to) const {
    repeat(builder_, bytes_of(tiling) / strip_type.bytes(), [&](const Value& index) {
      const Value offset = index * strip_type.bytes();
      const Values planes = planes_of(site_, tiling.size.type, load(strip_type, from + offset));
      for (std::size_t i = 0; i < planes.size(); ++i) store(planes[i], to + offset + i * bytes_of(tiling));
    });
  }

  [[nodiscard]] std::vector<Term> terms(const Value& strip, std::size_t step) const {
    const Places origins = inverse(places_of(product_.a));
    const auto in_a = [&](std::size_t row, std::size_t word) {
      return origins[(row * words() + word) * packed_] / packed_ * 4;
    };
    const Value a = a_planes_ + by_bits(strip, rows(), [&](std::size_t row) { return in_a(row, 0); });
    const Value b =
        b_planes_ + by_bits(strip, strips(), [&](std::size_t i) { return i / rows() * words() * strip_type.bytes(); });
    std::vector<Term> all(words() / product_.steps);
    std::size_t word = step * all.size();
    for (Term& term : all) {
      for (std::size_t plane = 0; plane < planes_; ++plane) {
        term.a.push_back(load(ir::i32, a + (plane * bytes_of(product_.a) + in_a(0, word))));
        term.b.push_back(load(strip_type, b + (plane * bytes_of(product_.b) + word * strip_type.bytes())));
      }
      ++word;
    }
    return all;
  }

  /// Of a strip's first element in an accumulator. In one of 32-bit elements, the odd ones are a register further.
  [[nodiscard]] Value offset_of(const ops::Tiling& tiling, const Value& strip) const {
    const Places origins = inverse(places_of(tiling));
    return by_bits(strip, strips(), [&](std::size_t i) {
      return origins[i % rows() * columns() + i / rows() * strip_width] * ptx::bytes_of(tiling.size.type);
    });
  }

  static Places lanes_of_columns() {
    Places lanes = ir::progression(strip_width);
    std::ranges::transform(lanes, lanes.begin(), lane_of);
    return lanes;
  }

  [[nodiscard]] Value get(const ops::Tiling& tiling, const Value& registers, const Value& strip) const {
    const Value address = registers + offset_of(tiling, strip);
    if (tiling.size.type != ptx::Type::f16) {
      return ir::concatenate(std::array{load(piece_type, address), load(piece_type, address + register_type.bytes())});
    }
    return widen(site_.target, ops::f16, permute(load(strip_type.of(ir::i16), address), inverse(lanes_of_columns())));
  }

  void put(const Value& strip, const Value& sums) const {
    const Value address = d_ + offset_of(product_.d, strip);
    if (product_.d.size.type != ptx::Type::f16) {
      store(slice(sums, 0, piece_type.lanes), address);
      store(slice(sums, piece_type.lanes, piece_type.lanes), address + register_type.bytes());
      return;
    }
    Value halves = narrow(site_, ops::f16, sums);
    // A tensor core's zero is never negative, but a conversion's may be.
    if (accumulator() == ops::f16) halves = select(equal(magnitude(halves), 0), halves.like(0), halves);
    store(permute(halves, lanes_of_columns()), address);
  }

  [[nodiscard]] FloatFormat accumulator() const {
    return product_.c.size.type == product_.d.size.type ? ops::format_of(product_.d.size.type) : ops::f32;
  }

  void add_step(std::size_t step, const ir::Variable& doubts) const {
    const Room exponents(builder_, strips() * strip_width / ops::warp_size);
    const auto exponent_at = [&](const Value& strip) { return exponents.address() + strip * strip_type.bytes(); };
    const auto addend = [&](const Value& strip) {
      return step == 0 ? get(product_.c, c_, strip) : get(product_.d, d_, strip);
    };
    repeat(builder_, strips(), [&](const Value& strip) {
      store(largest_exponent(accumulator(), terms(strip, step), addend(strip)), exponent_at(strip));
    });
    repeat(builder_, strips(), [&](const Value& strip) {
      const Value largest = load(strip_type, exponent_at(strip));
      const FloatSum sums = add_floats(accumulator(), terms(strip, step), addend(strip), largest);
      builder_.set(doubts, builder_.get(doubts) | sums.doubt);
      put(strip, sums.bits);
    });
  }

  Site& site_;
  ir::Builder& builder_;
  const Product& product_;
  Value a_, b_, c_, d_;
  std::size_t packed_;  ///< Factors in a word.
  std::size_t planes_;
  Value a_planes_, b_planes_;
};

/// Gives its name.
inline std::string define(const Context& caller, const ptx::Instruction& instruction, const Product& product) {
  std::string name = name_of_form(instruction, caller.flushes);
  if (caller.builder.module().has(name)) return name;
  ir::Builder builder(caller.builder.module());
  const Context context{builder, caller.target, caller.flushes, {}};
  Site site(context, instruction, {});
  const Value doubt = ProductWriter(site, product, builder.parameter(ir::i64)).write();
  builder.emit(ir::nothing, "ret " + builder.typed(doubt));
  builder.define(name, "internal i1", "noinline");
  return name;
}

/// The registers of A, B and C, without those that only repeat others.
inline Values needed_sources(const Product& product, const ptx::Instruction& instruction, std::span<const Value> in) {
  const auto results = static_cast<std::ptrdiff_t>(instruction.operands.size() - in.size());
  Values sources;
  const auto take = [&](const ops::Tiling& tiling, unsigned position) {
    const auto found = std::ranges::find(instruction.operands, position, &ptx::Operand::position);
    const auto first = in.begin() + (found - instruction.operands.begin() - results);
    std::copy_n(first, tiling.registers(), std::back_inserter(sources));
  };
  take(product.a, product.is_transposed ? 2 : 1);
  take(product.b, product.is_transposed ? 1 : 2);
  take(product.c, 3);
  return sources;
}

}  // namespace tensor

/// For a whole warp, with the bits that `ops/matrix/` gives. Sources and results are vectors, in the order of a
/// `WarpFunction`'s. Gives nothing, and writes nothing, for any other instruction.
inline std::optional<Values> multiply_fragments(const Context& context, const ptx::Instruction& instruction,
                                                std::span<const Value> in) {
  const std::optional<tensor::Product> product = tensor::Product::of(instruction);
  if (!product) return std::nullopt;
  const std::size_t results = product->d.registers();
  const Values sources = tensor::needed_sources(*product, instruction, in);
  const Room room(context.builder, sources.size() + results);
  store_all(sources, room.address());
  const Value doubt = context.builder.call(ir::i1, tensor::define(context, instruction, *product), {room.address()});
  const Value first_result = room.address() + sources.size() * register_type.bytes();
  Values computed = load_all(register_type, results, first_result);
  room.end();
  return choose(doubt, ir::Odds::rarely, context.by_definition, [&] { return computed; });
}

}  // namespace gpux::detail::host::jit::lanes
