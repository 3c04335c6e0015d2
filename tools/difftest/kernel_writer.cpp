#include "kernel_writer.hpp"

#include <algorithm>
#include <utility>

#include "text.hpp"

namespace difftest {

KernelWriter::KernelWriter(std::string name, std::array<unsigned, 3> grid, std::array<unsigned, 3> block,
                           Logging logging)
    : kernel_{.name = std::move(name), .text = "", .grid = grid, .block = block}, logging_(logging) {
  kernel_.log_begin = (counter_bytes + std::size_t{cell_bytes} * kernel_.threads()) / 4;
  kernel_.text = join(".shared .align 16 .b8 ", kernel_.name, "_cells[", cell_bytes * kernel_.block_threads(), "];\n");
  write_prologue();
  line(join("mad.wide.u32 %log, %thread, 8, %out; add.u64 %log, %log, ", kernel_.log_begin * 4));
}

void KernelWriter::write_prologue() {
  line("ld.param.u64 %in, [input]; ld.param.u64 %out, [output]");
  for (const auto& [sum, number, extent] : {std::array{"%rank", "%tid", "%ntid"}, {"%thread", "%ctaid", "%nctaid"}}) {
    line(join("mov.u32 ", sum, ", ", number, ".z"));
    for (const char* axis : {".y", ".x"}) {
      line(join("mov.u32 %t, ", extent, axis, "; mov.u32 %u, ", number, axis, "; mad.lo.u32 ", sum, ", ", sum,
                ", %t, %u"));
    }
  }
  line(join("mad.lo.u32 %thread, %thread, ", kernel_.block_threads(), ", %rank"));
  line(join("mad.wide.u32 %global, %thread, ", cell_bytes, ", %out; add.u64 %global, %global, ", counter_bytes));
  line(join("mov.u64 %shared, ", kernel_.name, "_cells; mad.wide.u32 %shared, %rank, ", cell_bytes, ", %shared"));
  line("mov.u64 %local, cell");
  for (unsigned offset = 0; offset < cell_bytes; offset += 16) {
    line(join("st.shared.v2.b64 [%shared+", offset, "], {0, 0}; st.local.v2.b64 [%local+", offset, "], {0, 0}"));
  }
  line("cvta.shared.u64 %a, %shared; and.b32 %t, %thread, 33; setp.eq.u32 %q, %t, 1");
  line("selp.b64 %generic_atomic, %a, %global, %q");
  line("cvta.local.u64 %a, %local; setp.eq.u32 %q, %t, 32; selp.b64 %generic, %a, %generic_atomic, %q");
}

Operand KernelWriter::new_register(Domain domain) {
  const unsigned bits = bits_of(domain);
  const char* prefix = bits == 1 ? "%p" : "%h";
  if (bits > 16) prefix = bits == 32 ? "%r" : "%d";
  return {join(prefix, function_.registers++), domain};
}

std::string KernelWriter::new_label() { return join("L", names_++); }

std::string KernelWriter::new_constant(std::uint64_t bits) {
  std::string name = join(kernel_.name, "_constant", names_++);
  kernel_.text += join(".const .b64 ", name, " = 0x", hexadecimal(bits, 64), ";\n");
  return name;
}

void KernelWriter::line(std::string_view text) { function_.body += join("  ", text, ";\n"); }

void KernelWriter::place(std::string_view label) { function_.body += join(label, ":\n"); }

void KernelWriter::write(const Statement& statement, bool observed, std::string_view guard) {
  Statement guarded = statement;
  guarded.text.insert(0, guard);
  for (std::size_t end = 0; (end = guarded.text.find("; ", end)) != std::string::npos;) {
    guarded.text.insert(end += 2, guard);
  }
  if (logging_ == Logging::everything) {
    for (const Operand& source : statement.sources) log(guarded, source, false);
  }
  line(guarded.text);
  if (observed || logging_ == Logging::everything) {
    for (const Operand& result : statement.results) log(guarded, result, true);
  }
}

void KernelWriter::log(const Statement& statement, const Operand& operand, bool is_result) {
  if (!operand.is_loggable) return;
  const unsigned bits = bits_of(operand.domain);
  kernel_.probes.push_back({statement.text, operand.text, bits, is_result});
  const auto store = [&](std::string_view word) {
    line(join("st.global.v2.b32 [%log], {", word, ", ", kernel_.probes.size(), "}; add.u64 %log, %log, ",
              8 * kernel_.threads()));
    log_entries_ += repeats_;
  };
  if (bits == 1) line(join("selp.b32 %low, 1, 0, ", operand.text));
  if (bits == 16) line(join("cvt.u32.u16 %low, ", operand.text));
  if (bits == 64) line(join("mov.b64 {%low, %high}, ", operand.text));
  store(bits == 32 ? operand.text : "%low");
  if (bits == 64) store("%high");
}

void KernelWriter::load(const Operand& into, const std::function<std::uint64_t(unsigned thread)>& value) {
  Words& input = kernel_.input;
  const unsigned bits = bits_of(into.domain);
  line(join("mad.wide.u32 %a, %thread, ", bits == 64 ? 8 : 4, ", %in"));
  const std::string address = join("[%a+", input.size() * 4, "]");
  line(bits == 1 ? join("ld.global.b32 %t, ", address, "; setp.ne.u32 ", into.text, ", %t, 0")
                 : join("ld.global.b", bits, " ", into.text, ", ", address));
  for (unsigned thread = 0; thread < kernel_.threads(); ++thread) {
    const std::uint64_t loaded = value(thread);
    input.push_back(static_cast<std::uint32_t>(loaded));
    if (bits == 64) input.push_back(static_cast<std::uint32_t>(loaded >> 32));
  }
  input.resize(input.size() + input.size() % 2);
}

void KernelWriter::repeat(unsigned times, const std::function<void()>& body) {
  repeats_ *= times;
  body();
  repeats_ /= times;
}

void KernelWriter::call(const Operand& result, const Operand& argument,
                        const std::function<Operand(const Operand&)>& body) {
  const std::string name = join(kernel_.name, "_function", names_++);
  Function caller = std::exchange(function_, {});
  write_prologue();
  const Operand parameter = new_register(Domain::i32);
  line(join("ld.param.b64 %log, [state]; ld.param.b32 ", parameter.text, ", [state+8]"));
  const Operand returned = body(parameter);
  line(join("st.param.b64 [after], %log; st.param.b32 [after+8], ", returned.text, "; ret"));
  kernel_.text += join(".func (.param .align 8 .b8 after[12]) ", name,
                       "(.param .u64 input, .param .u64 output, .param .align 8 .b8 state[12])", braced(function_));

  function_ = std::move(caller);
  function_.body += "  {\n";
  line(".param .u64 x; .param .u64 y; .param .align 8 .b8 z[12]; .param .align 8 .b8 back[12]");
  line(join("st.param.b64 [x], %in; st.param.b64 [y], %out; st.param.b64 [z], %log; st.param.b32 [z+8], ",
            argument.text));
  line(join("call (back), ", name, ", (x, y, z); ld.param.b64 %log, [back]; ld.param.b32 ", result.text, ", [back+8]"));
  function_.body += "  }\n";
}

std::string KernelWriter::braced(const Function& function) {
  const unsigned count = std::max(function.registers, 1U);
  return join(" {\n  .reg .pred %q, %p<", count, ">;\n  .reg .b16 %w, %h<", count,
              ">;\n  .reg .b32 %thread, %rank, %members, %t, %u, %low, %high, %r<", count,
              ">;\n  .reg .b64 %in, %out, %log, %global, %shared, %local, %generic, %generic_atomic, %a, %d<", count,
              ">;\n  .local .align 16 .b8 cell[", cell_bytes, "];\n", function.body, "}\n");
}

TestKernel KernelWriter::finish() && {
  line("ret");
  kernel_.text += join(".visible .entry ", kernel_.name, "(.param .u64 input, .param .u64 output)", braced(function_));
  kernel_.output_words = kernel_.log_begin + 2 * log_entries_ * kernel_.threads();
  return std::move(kernel_);
}

}  // namespace difftest
