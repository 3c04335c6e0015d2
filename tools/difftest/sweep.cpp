#include <algorithm>
#include <map>
#include <utility>

#include "forms.hpp"
#include "generate.hpp"
#include "text.hpp"

namespace difftest {
namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned blocks = 4;
constexpr unsigned paired_threads = edge_count * edge_count;
constexpr unsigned ordinary_threads = 128;

/// A form with more is sampled, differently in each round.
constexpr std::size_t most_expansions = 192;

bool is_double_nan(std::uint64_t bits) { return bits << 1 > std::uint64_t{0x7FF} << 53; }

/// The registers that hold the sources, by domain and by place in the statement.
class Sources {
 public:
  Sources(KernelWriter& writer, Random& random) : writer_(writer), random_(random) {}

  /// A lone source skips the places that repeat each edge value.
  Operand at(Domain domain, std::size_t place, bool is_alone) {
    if (is_alone) place = 2;
    const auto [entry, is_new] = registers_.try_emplace({domain, place});
    if (is_new) {
      entry->second = writer_.new_register(domain);
      writer_.load(entry->second,
                   [&](unsigned thread) { return with_one_nan(domain, thread, value(domain, place, thread)); });
    }
    return entry->second;
  }

 private:
  std::uint64_t value(Domain domain, std::size_t place, unsigned thread) {
    if (thread < paired_threads && place < 2)
      return edge_value(domain, place == 0 ? thread % edge_count : thread / edge_count);
    if (thread < edge_count) return edge_value(domain, thread);
    const bool is_ordinary = thread >= blocks * block_threads - ordinary_threads;
    return is_ordinary ? ordinary_value(domain, random_) : awkward_value(domain, random_);
  }

  /// Which of two .f64 NaNs survives depends on the order that the assembler gives the operands.
  std::uint64_t with_one_nan(Domain domain, unsigned thread, std::uint64_t bits) {
    return domain == Domain::f64 && is_double_nan(bits) ? nans_.try_emplace(thread, bits).first->second : bits;
  }

  KernelWriter& writer_;
  Random& random_;
  std::map<std::pair<Domain, std::size_t>, Operand> registers_;
  std::map<unsigned, std::uint64_t> nans_;
};

}  // namespace

std::size_t sweeps_per_round() { return forms().size(); }

TestKernel sweep_kernel(std::uint64_t seed, Logging logging) {
  const std::string& pattern = forms()[seed % sweeps_per_round()].pattern;
  Random random(seed);
  KernelWriter writer(join("sweep_", seed), {blocks, 1, 1}, {block_threads, 1, 1}, logging);
  Sources sources(writer, random);
  writer.line("mov.b32 %members, -1");

  const std::size_t count = count_expansions(pattern);
  for (std::size_t i = 0; i < std::min(count, most_expansions); ++i) {
    const std::string expansion = expand(pattern, count <= most_expansions ? i : random.below(count));
    const bool is_unary = std::ranges::count(expansion, '<') == 1 && expansion.find('*') == std::string::npos;
    const auto source = [&](Domain domain, const Statement& so_far) {
      return sources.at(domain, so_far.sources.size(), is_unary);
    };
    const auto result = [&](Domain domain, const Statement&) { return writer.new_register(domain); };
    writer.write(bind_operands(expansion, source, result), true);
  }
  return std::move(writer).finish();
}

}  // namespace difftest
