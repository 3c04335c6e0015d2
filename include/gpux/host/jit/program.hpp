// What compiled code and the program around it agree on: the memory that they share, and what the code can ask for.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/core/round_up.hpp>
#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/jit/data/form.hpp>
#include <gpux/host/jit/gangs.hpp>

namespace gpux::detail::host::jit {

using interpreter::Slot;
using interpreter::Step;
using interpreter::Use;

enum class Reply : std::uint8_t {
  done,
  fault,  ///< The gang stops.
  apart,  ///< The lanes that a meeting names are not all there.
};

/// The start of a runner's workspace. The rest is laid out as the code is written.
struct Workspace {
  /// Carries out a request for the lanes in `mask`. Gives a `Reply`, or for `divert` an address.
  std::uint64_t (*serve)(Workspace*, std::uint32_t request, std::uint32_t gang, std::uint32_t mask) noexcept;
  void* server;
  std::byte* gang_memory;  ///< For each gang its local memory, and then the homes of its registers.
  std::uint64_t gang_bytes;
  std::byte* shared;
  ops::Triple block;
  std::uint32_t multiprocessor;
  std::uint32_t shared_end;

  std::uint32_t alive;      ///< The running gang's lanes that have not exited; set for a meeting.
  std::uint32_t is_doomed;  ///< It has a fault ahead of it.
  std::uint32_t votes;      ///< At the `bar.red` that gangs arrive at.
  std::uint32_t voters;
  std::uint32_t last_votes;  ///< At the one that they have left.
  std::uint32_t last_voters;
};

/// The memory that an instruction reached last.
struct CachedWindow {
  std::uint64_t begin;            ///< Aligned as the instruction wants.
  std::uint64_t places_for_gang;  ///< How many aligned addresses from there on have `Request::span` bytes above them.
  std::uint64_t room_for_lane;    ///< How many addresses have `Request::size`.
  std::uint64_t to_host;          ///< What turns an address into the host's.
};

/// A function as one chain of calls reaches it. Calls are inlined, so each has a frame at a known place.
struct Scope {
  std::uint32_t caller = 0;
  const Step* call = nullptr;  ///< Null for the kernel, which is scope 0.
  const interpreter::Callee* callee = nullptr;
  std::uint32_t frame = 0;
  std::uint32_t stack_top = 0;
};

/// Together with the rounds of the loops around it, when the interpreter would come to an instruction: it runs all
/// threads in step, and reports the fault that comes first.
struct Moment {
  struct Loop {
    std::uint32_t serial;
    std::uint32_t rounds;  ///< The place of their count in the workspace.
  };
  std::vector<Loop> loops{};
  std::uint32_t serial = 0;
};

/// A datum in memory.
struct Stored {
  Form form;
  std::vector<std::uint32_t> places{};  ///< Of its holes, in the workspace or in the gang's memory.
  bool is_at_home = false;
};

struct StoredSlot {
  Slot slot;
  Stored stored;
};

enum class Service : std::uint8_t {
  interpret,  ///< Runs the step in the interpreter.
  meet,       ///< Applies its `WarpFunction`, if the lanes have met.
  probe,      ///< Checks the accesses of `members`.
  park,       ///< The lanes stop at the step, and the interpreter will run the rest of the block.
  divert,     ///< Only some lanes have reached a barrier. Gives other homes for their registers.
};

struct Request {
  /// One of several accesses to shared memory, at a fixed distance from the first.
  struct Member {
    const Step* step;
    std::int32_t distance;
    std::uint32_t serial;
  };

  Service service;
  const Step* step = nullptr;
  std::uint32_t scope = 0;
  Moment moment{};
  std::vector<StoredSlot> operands{};
  /// Of the first result in the workspace. Each takes `result_bytes`, and has a lane for each thread unless uniform.
  std::uint32_t results = 0;
  bool is_uniform = false;
  std::optional<std::uint32_t> window{};  ///< The place of a `CachedWindow` to renew.
  std::uint64_t span = 0;                 ///< In bytes: of a whole gang's access, and of one lane's.
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  std::vector<Member> members{};
  std::uint32_t region = 0;  ///< For `divert`: the one after the barrier.
};

inline constexpr std::uint32_t result_bytes = sizeof(ops::Row);

/// The code from the kernel's start, or from a barrier, up to the next barriers. It is one function, which runs every
/// gang in turn and gives the number of the region that all have come to.
struct Region {
  const Step* barrier = nullptr;  ///< Null for region 0.
  std::uint32_t scope = 0;
  std::vector<StoredSlot> slots{};  ///< What is live at the barrier.
  bool is_full = true;              ///< Whether a gang comes with all the lanes that gang 0 starts with, or none.
  bool is_reached = false;
};

using RegionFunction = std::uint32_t (*)(Workspace*);

/// What a region's function gives besides.
inline constexpr std::uint32_t all_exited = 0;
inline constexpr std::uint32_t gangs_disagree = ~0U;

/// Hands out places in a block of memory.
class Allotment {
 public:
  explicit Allotment(std::uint64_t taken = 0) : size_(taken) {}

  /// Aligned to its size, up to a cache line.
  std::uint32_t take(std::uint32_t bytes) {
    const std::uint64_t place = round_up(size_, std::min(std::bit_ceil(bytes), 64U));
    size_ = place + bytes;
    return static_cast<std::uint32_t>(place);
  }

  [[nodiscard]] std::uint64_t size() const { return round_up(size_, 64); }

 private:
  std::uint64_t size_;
};

/// Local memory is interleaved, so that one word of all the lanes is a vector.
constexpr std::uint64_t local_place(std::uint64_t address, unsigned lane) {
  return (address / 4 * warp_size + lane) * 4 + address % 4;
}

/// A kernel that is translated for one shape of block.
struct Program {
  Gangs gangs;
  std::vector<Scope> scopes{};
  std::vector<Region> regions{};
  std::vector<Request> requests{};
  std::vector<std::pair<Slot, std::uint32_t>> presets{};  ///< The places of those that a launch fixes.
  Allotment workspace{sizeof(Workspace)};
  Allotment gang_memory{};
  std::uint64_t local_bytes = 0;    ///< Of a gang's memory, before the homes.
  std::uint32_t masks = 0;          ///< The place of each gang's lanes that wait at a barrier.
  std::uint32_t arrivals = 0;       ///< And of the region that they wait for.
  std::uint32_t shared_margin = 0;  ///< Idle lanes may touch so many bytes on either side of shared memory.
  bool flushes = false;             ///< Whether the code runs with the CPU flushing subnormals.
  bool can_poll = false;            ///< Whether it may wait for another block across barriers.
};

}  // namespace gpux::detail::host::jit
