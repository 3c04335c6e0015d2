// Writes the straight-line parts of one random function, on a small pool of registers for each domain.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "forms.hpp"
#include "kernel_writer.hpp"
#include "random.hpp"

namespace difftest {

class Steps {
 public:
  /// Fills the pools.
  Steps(KernelWriter& writer, Random& random);

  Operand any(Domain domain);

  /// A new predicate that may differ from thread to thread.
  Operand condition();

  /// Something that a thread does on its own, perhaps under a guard.
  void alone();

  /// Something that the lanes in `members`, a register or -1, do together.
  void in_warp(const std::string& members);

  /// Something that the threads of a block do between barriers.
  void in_block();

  /// Logs one register of each pool.
  void observe_pools();

 private:
  Operand any_but(const Operand& taken);
  void reload(const Operand& into);
  void compute_index();
  void count_across_grid();
  void shuffle_among_members();
  void write_form(Family family, bool may_guard);
  void write(std::string_view pattern, bool takes_immediate, bool may_guard);
  Statement bind_pools(std::string_view pattern, bool takes_immediate);
  Operand immediate(Domain domain);

  KernelWriter& writer_;
  Random& random_;
  std::array<std::vector<Operand>, domain_count> pools_;
};

}  // namespace difftest
