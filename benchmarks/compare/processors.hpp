// Chooses the processors that a measurement runs on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <sched.h>

namespace gpux::bench {

/// Those that the process may use when this is made.
class Processors {
 public:
  Processors() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) throw std::runtime_error("cannot list the processors");
    const auto current = static_cast<std::size_t>(std::max(sched_getcpu(), 0));  // Likely to have no other work.
    std::vector<std::size_t> siblings;
    for (std::size_t i = 0; i < CPU_SETSIZE; ++i) {
      const std::size_t processor = (current + i) % CPU_SETSIZE;
      if (CPU_ISSET(processor, &allowed))
        (cores_.insert(core_of(processor)).second ? order_ : siblings).push_back(processor);
    }
    order_.insert(order_.end(), siblings.begin(), siblings.end());
  }

  [[nodiscard]] int physical_cores() const { return static_cast<int>(cores_.size()); }

  /// Keeps this thread, and those that it starts, to so many. No two share a core while there are cores left.
  void keep_to(int count) const {
    if (std::cmp_greater(count, order_.size())) {
      throw std::runtime_error("cannot use " + std::to_string(count) + " processors of " +
                               std::to_string(order_.size()));
    }
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (std::size_t i = 0; std::cmp_less(i, count); ++i) CPU_SET(order_[i], &allowed);
    if (sched_setaffinity(0, sizeof allowed, &allowed) != 0) throw std::runtime_error("cannot choose the processors");
  }

 private:
  static std::string core_of(std::size_t processor) {
    std::string core = std::to_string(processor);
    std::ifstream("/sys/devices/system/cpu/cpu" + core + "/topology/thread_siblings_list") >> core;
    return core;
  }

  std::set<std::string> cores_;
  std::vector<std::size_t> order_;
};

}  // namespace gpux::bench
