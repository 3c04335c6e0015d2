// The work that a stream can be given, as a backend is handed it.
//
// A command is already checked, is never empty, and owns nothing but its callback. Its spans and any ordinary memory
// that it reads are valid during the call that hands it over; all else that it names stays valid until it has run.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/unique_function.hpp>

namespace gpux::detail {

enum class MemoryKind : std::uint8_t {
  device,
  pinned,    ///< The host's, and a device can reach it: allocated so, or registered.
  managed,   ///< Moves between the host and the device; both reach it.
  ordinary,  ///< The host's alone.
};

constexpr bool is_shared_with_host(MemoryKind kind) {
  return kind == MemoryKind::pinned || kind == MemoryKind::managed;
}

namespace command {

template <class Function>
struct Launch {
  const Function* function;
  const KernelInfo* kernel;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> block;
  std::uint32_t shared_bytes;
  bool cooperative;
  std::span<const void* const> arguments;  ///< Where the bytes of each lie.

  [[nodiscard]] bool is_empty() const { return grid[0] == 0 || grid[1] == 0 || grid[2] == 0; }

  /// A copy of the arguments, each at its parameter's offset. It ends with the last one's bytes, not with padding.
  [[nodiscard]] std::vector<std::byte> packed() const {
    const std::vector<ParameterInfo>& parameters = kernel->parameters;
    std::vector<std::byte> bytes(parameters.empty() ? 0 : parameters.back().offset + parameters.back().size);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      std::copy_n(static_cast<const std::byte*>(arguments[i]), parameters[i].size, bytes.data() + parameters[i].offset);
    }
    return bytes;
  }
};

/// Repeats a row of bytes, or a plane of rows. A pitch is the bytes from one start to the next. Unless `count` is 1,
/// - a row's pitch is no less than its length, and no more than `largest_pitch`;
/// - a plane's pitch is a multiple of the row's, and has room for all the rows, which are more than one.
struct Repeat {
  static constexpr std::size_t largest_pitch = (std::size_t{1} << 31U) - 1;

  std::size_t count = 1;
  std::size_t from_pitch = 0;
  std::size_t to_pitch = 0;
};

/// The two sides share no byte, and at most one is ordinary. Pinned memory goes by its address on the host.
struct Copy {
  const std::byte* from;
  std::byte* to;
  std::size_t bytes;  ///< Of one row.
  MemoryKind from_kind;
  MemoryKind to_kind;
  Repeat rows{};
  Repeat planes{};
};

/// One row, from the device memory of `source`, a stream that this one `reaches`, to this one's.
template <class Stream>
struct PeerCopy {
  const Stream* source;
  const std::byte* from;
  std::byte* to;
  std::size_t bytes;
};

/// Copies of one row each, in any order. None writes what another uses, and none has an ordinary side.
struct CopyBatch {
  std::span<const Copy> copies;
};

/// `bytes` and each `to_pitch` are multiples of the pattern's size.
struct Fill {
  std::byte* to;
  std::size_t bytes;  ///< Of one row.
  std::span<const std::byte> pattern;
  Repeat rows{};
  Repeat planes{};
  MemoryKind kind = MemoryKind::device;
};

/// Moves managed memory ahead of its use. It changes no value.
struct Prefetch {
  std::byte* address;
  std::size_t bytes;
  bool to_host;
};

template <class Event>
struct Record {
  Event* event;
};

/// Waits for what the event's latest record, at the time of this command, stands for.
template <class Event>
struct Wait {
  const Event* event;
};

/// Called once, also after a fault, and not at all if the command is refused. Never throws.
struct Callback {
  UniqueFunction<const Status&> function;
};

}  // namespace command
}  // namespace gpux::detail
