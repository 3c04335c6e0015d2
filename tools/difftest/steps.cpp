#include "steps.hpp"

#include <algorithm>

#include "fusion.hpp"
#include "text.hpp"

namespace difftest {
namespace {

constexpr const char* special_register =
    "(%tid.x|%tid.x|%tid.x|%tid.y|%tid.y|%tid.z|%ctaid.x|%ctaid.y|%ntid.x|%ntid.y|%nctaid.x|%laneid|%lanemask_lt)";

/// What compilers make of array indices, with constants that make the sums wrap inside a block.
constexpr std::array index_patterns{
    "(add|sub|mul.lo|min|max).(s32|u32) >index, <index, <index",
    "(add|sub).s32 >index, <index, (1|-5|-40|0x7FFFFFF0|0x7FFFFFFF|0x80000011)",
    "mad.lo.s32 >index, <index, (-1|3|32|0x8000000|0x40000001), <index",
    "mad.lo.s32 >index, <index, <index, <index",
    "(shl.b32|shr.u32|shr.s32) >index, <index, (1|2|5|27|31)",
    "(and|or|xor).b32 >index, <index, (1|31|-32|0x80000000)",
    "(neg.s32|not.b32) >index, <index",
    "cvt.u64.(u32|s32|u16|s8) >index64, <index",
    "cvt.u32.u64 >index, <index64",
    "mul.wide.(u32|s32) >index64, <index, (1|4|-8|0x7FFFFFFF)",
    "mad.wide.(u32|s32) >index64, <index, <index, <index64",
    "(add|sub|mul.lo).s64 >index64, <index64, (<index64|-3|0x7FFFFFFFFFFFFFF0)",
    "(shl.b64|shr.s64) >index64, <index64, (2|31|59)",
    "setp.(eq|ne|lt|le|gt|ge).(s32|u32) >pred, <index, (<index|0|17|-9)",
    "setp.(lt|ge).(s64|u64) >pred, <index64, (<index64|20)",
    "selp.b32 >index, <index, <index, <pred",
    "cvt.rn.f32.(s32|u32) >f32, <index",
    "add.s32 >b32, <b32, <index",
    "add.s64 >b64, <b64, <index64",
};

bool is_index(Domain domain) { return domain == Domain::index || domain == Domain::index64; }

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::any_of(opcodes, [&](std::string_view opcode) { return text.starts_with(opcode); });
}

/// Replaces a NaN whose bits are the optimiser's choice: it orders the operands of .f64 instructions as it likes, and
/// folds `abs` and `neg` into a following selection, which keeps the payload.
void settle_nans(Statement& statement) {
  const bool changes_sign = starts_with_any(statement.text, {"abs.", "neg."});
  const bool meets_doubles = std::ranges::count(statement.sources, Domain::f64, &Operand::domain) > 1;
  for (const Operand& result : statement.results) {
    const bool is_double = result.domain == Domain::f64;
    if (is_double ? !changes_sign && !meets_doubles : !changes_sign || result.domain != Domain::f32) continue;
    const char* type = is_double ? ".f64 " : ".f32 ";
    const char* nan = is_double ? "0d7FF8000000000000" : "0f7FC00000";
    const std::string& name = result.text;
    statement.text +=
        join("; setp.num", type, "%q, ", name, ", ", name, "; selp", type, name, ", ", name, ", ", nan, ", %q");
  }
}

}  // namespace

Steps::Steps(KernelWriter& writer, Random& random) : writer_(writer), random_(random) {
  for (std::size_t i = 0; i < domain_count; ++i) {
    const auto domain = static_cast<Domain>(i);
    for (unsigned count = 0; count < (domain == Domain::i32 ? 6 : 3); ++count) {
      reload(pools_.at(i).emplace_back(writer_.new_register(domain)));
    }
  }
}

Operand Steps::any(Domain domain) { return random_.pick(pools_.at(static_cast<std::size_t>(domain))); }

Operand Steps::any_but(const Operand& taken) {
  for (;;) {
    if (Operand other = any(taken.domain); other.text != taken.text) return other;
  }
}

void Steps::reload(const Operand& into) {
  if (is_index(into.domain)) {
    writer_.line("mov.u32 %t, " + expand(special_register, random_.below(count_expansions(special_register))));
    writer_.line(join(into.domain == Domain::index ? "mov.u32 " : "cvt.u64.u32 ", into.text, ", %t"));
    return;
  }
  const unsigned run = random_.one_of({1U, 1U, 1U, 1U, 5U, 32U, 1000U});
  const bool is_ordinary = random_.percent(30);
  std::uint64_t value = 0;
  writer_.load(into, [&](unsigned thread) {
    if (thread % run == 0) value = (is_ordinary ? ordinary_value : awkward_value)(into.domain, random_);
    return value;
  });
}

Operand Steps::immediate(Domain domain) {
  const unsigned bits = bits_of(domain);
  const char* prefix = domain == Domain::f32 ? "0f" : "0x";
  if (domain == Domain::f64) prefix = "0d";
  const std::uint64_t value =
      random_.percent(50) ? edge_value(domain, random_.below(edge_count)) : awkward_value(domain, random_);
  return {prefix + hexadecimal(domain == Domain::count ? value % 256 : value, bits), domain, false};
}

Statement Steps::bind_pools(std::string_view pattern, bool takes_immediate) {
  const std::string expansion = expand(pattern, random_.below(count_expansions(pattern)));
  // With one source left unknown, the assembler cannot work the result out for itself.
  takes_immediate = takes_immediate && std::ranges::count(expansion, '<') > 1;
  const auto source = [&](Domain domain, const Statement& so_far) {
    // The optimiser makes a copy of `min(x, x)`, which keeps a NaN's payload.
    if (starts_with_any(expansion, {"min.", "max."}) && !so_far.sources.empty()) return any_but(so_far.sources.front());
    constexpr std::array with_immediates{Domain::i16, Domain::i32, Domain::i64,
                                         Domain::f32, Domain::f64, Domain::count};
    if (!takes_immediate || std::ranges::count(with_immediates, domain) == 0 || !random_.percent(20))
      return any(domain);
    takes_immediate = false;
    return immediate(domain);
  };
  const auto result = [&](Domain domain, const Statement& so_far) {
    const Operand chosen = any(domain);
    const bool is_taken = std::ranges::count(so_far.results, chosen.text, &Operand::text) > 0;
    return is_taken ? writer_.new_register(domain) : chosen;
  };
  return bind_operands(expansion, source, result);
}

void Steps::write(std::string_view pattern, bool takes_immediate, bool may_guard) {
  Statement statement = bind_pools(pattern, takes_immediate);
  const auto is_pooled = [&](const Operand& result) {
    return std::ranges::count(pools_.at(static_cast<std::size_t>(result.domain)), result.text, &Operand::text) > 0;
  };
  // The assembler drops the guard of `testp`, and of many forms of `set`.
  may_guard = may_guard && !starts_with_any(statement.text, {"set.", "testp."});
  std::string guard;
  if (may_guard && random_.percent(15) && std::ranges::all_of(statement.results, is_pooled)) {
    guard = random_.one_of({"@", "@!"});
    guard += any(Domain::pred).text + " ";
  }
  settle_nans(statement);
  writer_.write(statement, random_.percent(50), guard);
}

void Steps::write_form(Family family, bool may_guard) {
  const Form* form = nullptr;
  while (form == nullptr || form->family != family) form = &forms()[random_.below(forms().size())];
  write(form->pattern, family == Family::plain, may_guard);
}

void Steps::compute_index() {
  for (unsigned count = random_.between(1, 4); count > 0; --count) write(random_.pick(index_patterns), false, true);
}

/// Each counter sees one operation, whose order does not matter.
void Steps::count_across_grid() {
  constexpr std::array operations{"add.(T:u32)", "add.(T:u64)", "min.(T:s32)",
                                  "max.(T:u64)", "or.(T:b32)",  "xor.(T:b64)"};
  const unsigned counter = random_.below(operations.size());
  write(join("red(|.global).", operations.at(counter), " [%out+", counter * 8, "], <T"), true, true);
}

void Steps::alone() {
  const unsigned choice = random_.below(100);
  if (choice < 42) {
    write_form(Family::plain, true);
  } else if (choice < 62) {
    write_form(Family::registers, true);
  } else if (choice < 69) {
    write_form(Family::memory, true);
  } else if (choice < 79) {
    compute_index();
  } else if (choice < 83) {
    write_products_and_sums(writer_, random_);
  } else if (choice < 85) {
    count_across_grid();
  } else {
    reload(any(static_cast<Domain>(random_.below(domain_count))));
  }
}

/// Never a plain copy of a pool's predicate: past a branch on `p`, the optimiser may take its value for known even in a
/// loop that writes it.
Operand Steps::condition() {
  const char* pattern =
      random_.one_of({"setp.lt.xor.u32 %q, %rank, (2|40), <pred", "setp.(lt|ge).(T:s32|u64|f32) %q, <T, <T",
                      "setp.(lt|ge|ne).u32 %q, %rank, (1|7|32|45)", "setp.(lt|gt).s32 %q, <index, (<index|9)",
                      "and.b32 %t, <(b32|index), (1|2|6|32); setp.(eq|ne).u32 %q, %t, 0"});
  Statement statement = bind_pools(pattern, false);
  Operand result = writer_.new_register(Domain::pred);
  statement.text += join("; mov.pred ", result.text, ", %q");
  statement.results.push_back(result);
  writer_.write(statement, false);
  return result;
}

/// What a lane reads from one that is no member is undefined, so it keeps its own value then.
void Steps::shuffle_among_members() {
  const bool is_indexed = random_.percent(50);
  write(join("and.b32 %t, <(count|index), 31; shfl.sync.", is_indexed ? "idx" : "bfly",
             ".b32 %u, <b32, %t, 31, %members; ", is_indexed ? "" : "xor.b32 %t, %t, %rank; and.b32 %t, %t, 31; ",
             "bfe.u32 %t, %members, %t, 1; setp.ne.u32 %q, %t, 0; selp.b32 >b32, %u, <b32, %q"),
        false, false);
}

void Steps::in_warp(const std::string& members) {
  writer_.line("mov.b32 %members, " + members);
  if (members == "-1" && random_.percent(40)) {
    write_form(Family::whole_warp, false);
  } else if (random_.percent(50)) {
    shuffle_among_members();
  } else {
    write_form(Family::members, false);
  }
}

void Steps::in_block() {
  if (random_.percent(20)) {
    write("bar.red.(popc.u32 >u32|and.pred >pred|or.pred >pred), 0, (|!)<pred", false, false);
    return;
  }
  const std::string other_cell =
      join("rem.u32 %t, <(b32|index), ", writer_.kernel().block_threads(), "; sub.s32 %t, %t, %rank; ",
           "mad.wide.s32 %a, %t, ", KernelWriter::cell_bytes, ", %S; ");
  const char* access = random_.one_of({"ld.(S:shared|global).(T:b16|b32|b64) >T, [%a+(0|8)]",
                                       "red.(S:shared|global).(add|min|max).(T:u32|s32|u64) [%a], <T"});
  write(join("st.S.b64 [%S+(0|8)], <b64; bar.sync 0; ", other_cell, access, "; bar.sync 0; ld.S.b64 >b64, [%S]"), false,
        false);
}

void Steps::observe_pools() {
  for (const std::vector<Operand>& pool : pools_) {
    const Operand last = random_.pick(pool);
    const unsigned bits = bits_of(last.domain);
    writer_.write({join(bits == 1 ? "mov.pred" : join("mov.b", bits), " ", last.text, ", ", last.text), {}, {last}},
                  true);
  }
}

}  // namespace difftest
