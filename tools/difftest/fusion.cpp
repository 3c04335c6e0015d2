#include "fusion.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "text.hpp"

namespace difftest {
namespace {

class ProductsAndSums {
 public:
  ProductsAndSums(KernelWriter& writer, Random& random)
      : writer_(writer),
        random_(random),
        type_(random.one_of({"f32", "f32", "f32", "f32", "f64", "f64", "f16", "f16x2", "bf16", "bf16x2"})),
        domain_(domain_named(type_)),
        has_ftz_(domain_ == Domain::f32 || domain_ == Domain::f16 || domain_ == Domain::f16x2),
        flushes_(random.percent(25)) {}

  void write() {
    for (unsigned count = random_.between(1, 3); count > 0; --count) multiply();
    for (unsigned count = random_.between(1, 6); count > 0; --count) {
      const unsigned choice = random_.below(20);
      if (choice < 3) copy();
      if (choice == 3) store_product();
      if (choice == 4 || choice == 5) interrupt();
      add();
    }
  }

 private:
  struct Product {
    Operand holder;
    unsigned number;
  };

  Operand loaded(Domain domain) {
    Operand operand = writer_.new_register(domain);
    writer_.load(operand, [&](unsigned) { return ordinary_value(domain, random_); });
    return operand;
  }

  /// A register, an immediate or a `.const` variable.
  Operand any_operand() {
    const unsigned choice = random_.below(10);
    const std::uint64_t bits = ordinary_value(domain_, random_) | 1;  // Never a power of two.
    if (choice == 0 && domain_ == Domain::f32) return {"0f" + hexadecimal(bits, 32), domain_, false};
    if (choice == 0 && domain_ == Domain::f64) return {"0d" + hexadecimal(bits, 64), domain_, false};
    if (choice > 1) return loaded(domain_);
    Operand operand = writer_.new_register(domain_);
    writer_.line(join("ld.const.b", bits_of(domain_), " ", operand.text, ", [", writer_.new_constant(bits), "]"));
    return operand;
  }

  std::string suffixes() {
    const char* rounding = random_.percent(5) ? ".rn" : "";
    const char* ftz = flushes_ != random_.percent(5) && has_ftz_ ? ".ftz" : "";
    const char* sat = random_.percent(5) && has_ftz_ ? ".sat" : "";
    return join(rounding, ftz, sat, ".", type_, " ");
  }

  Operand new_holder() {
    Operand holder = writer_.new_register(domain_);
    holder.is_loggable = false;
    return holder;
  }

  void multiply() {
    Operand a = loaded(domain_);
    const Operand b = any_operand();
    const Operand product = new_holder();
    const std::string text = join("mul", suffixes(), product.text, ", ", a.text, ", ", b.text);
    writer_.write({text, {a, b}, {product}}, false);
    if (random_.percent(20)) writer_.load(a, [&](unsigned) { return ordinary_value(domain_, random_); });
    products_.push_back({product, static_cast<unsigned>(products_.size())});
  }

  void copy() {
    const Product from = random_.pick(products_);
    const Operand to = new_holder();
    const std::string name = random_.percent(60) ? join("neg.", type_) : join("mov.b", bits_of(domain_));
    writer_.line(join(name, " ", to.text, ", ", from.holder.text));
    products_.push_back({to, from.number});
  }

  void store_product() {
    const Operand to = writer_.new_register(domain_);
    writer_.write({join("mov.b", bits_of(domain_), " ", to.text, ", ", random_.pick(products_).holder.text), {}, {to}},
                  true);
  }

  /// Some of these end the assembler's basic block, and some do not.
  void interrupt() {
    const char* pattern =
        random_.one_of({"(div|rem).(T:u16|u32|s32|u64) >T, <T, <T", "(sqrt|rcp).rn.(T:f32|f64) >T, <T",
                        "@<pred st.global.b32 [%global], <b32", "atom.global.add.u32 >u32, [%global], <u32"});
    const std::string expansion = expand(pattern, random_.below(count_expansions(pattern)));
    const auto source = [&](Domain domain, const Statement&) { return loaded(domain); };
    const auto result = [&](Domain domain, const Statement&) { return writer_.new_register(domain); };
    writer_.write(bind_operands(expansion, source, result), true);
  }

  void add() {
    const Product first = random_.pick(products_);
    const Product second = random_.pick(products_);
    const bool takes_both = random_.percent(50) && summed_.insert(std::minmax(first.number, second.number)).second;
    Operand a = first.holder;
    Operand b = takes_both ? second.holder : any_operand();
    if (random_.percent(50)) std::swap(a, b);

    const bool is_guarded = random_.percent(15);
    const Operand sum = is_guarded ? loaded(domain_) : writer_.new_register(domain_);
    const std::string guard = is_guarded ? join("@", loaded(Domain::pred).text, " ") : "";
    const char* name = random_.one_of({"add", "sub"});
    writer_.write({join(name, suffixes(), sum.text, ", ", a.text, ", ", b.text), {a, b}, {sum}}, true, guard);
  }

  KernelWriter& writer_;
  Random& random_;
  const char* type_;
  Domain domain_;
  bool has_ftz_;
  bool flushes_;
  std::vector<Product> products_;
  std::set<std::pair<unsigned, unsigned>> summed_;
};

}  // namespace

void write_products_and_sums(KernelWriter& writer, Random& random) { ProductsAndSums(writer, random).write(); }

}  // namespace difftest
