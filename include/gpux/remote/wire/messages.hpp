// All that a client and a server say to each other; docs/protocol.md tells what it means.
//
// A message's `kind` and the order of its fields never change. New fields go at the end, and a client uses them, or a
// new message, only if the server's `revision` has them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <gpux/remote/wire/encoding.hpp>
#include <gpux/remote/wire/values.hpp>

namespace gpux::detail::remote {

/// Counts the additions to this version of the protocol.
inline constexpr std::uint32_t protocol_revision = 0;

/// Names an object on the server. The client chooses it, so that making one needs no answer.
using Id = std::uint64_t;

/// In a device's memory.
using Address = std::uint64_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline std::byte* pointer_to(Address address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The sum of the weights of a stream's commands so far. Both sides count it, so it tells how far the stream has come
/// and also bounds what is on its way.
using Position = std::uint64_t;

/// What a command weighs, besides the arguments, pattern or data that the server must keep for it.
inline constexpr Position command_weight = 256;

/// The most data in one upload or download.
inline constexpr std::size_t largest_piece = std::size_t{1} << 20U;

/// A server reports on its streams after so much at the latest, though the client makes no pause.
inline constexpr Position reported_weight = Position{128} << 10U;

namespace message {

using Kind = std::uint16_t;

/// The sizes of a row, a plane and a number of planes.
struct Box {
  std::size_t bytes = 0;
  std::size_t rows = 1;
  std::size_t planes = 1;
  void fields(auto& list) { list(bytes, rows, planes); }
  [[nodiscard]] std::size_t volume() const { return bytes * rows * planes; }
};

/// Where a box lies.
struct Place {
  Address address = 0;
  std::size_t row_pitch = 0;
  std::size_t plane_pitch = 0;
  Id array = 0;  ///< If it is in one, the address is an offset, and both that and the pitches count no gaps.
  void fields(auto& list) { list(address, row_pitch, plane_pitch, array); }
};

struct Range {
  Address address = 0;
  std::size_t bytes = 0;
  void fields(auto& list) { list(address, bytes); }
};

struct Nothing {
  void fields(auto& list) { list(); }
};

// Requests. The server answers each with its `Reply` or a failure, in their order.

struct Hello {
  static constexpr Kind kind = 1;
  struct Reply {
    std::uint32_t revision = 0;
    std::uint16_t devices = 0;
    void fields(auto& list) { list(revision, devices); }
  };
  std::uint32_t revision = 0;
  void fields(auto& list) { list(revision); }
};

struct OpenDevice {
  static constexpr Kind kind = 2;
  struct Reply {
    DeviceInfo info{};
    Pooling pooling{};
    bool checks = false;  ///< It wants `Dropped`, `Ready` and `Seen`, and reaches no other device.
    void fields(auto& list) { list(info, pooling, checks); }
  };
  Id device = 0;
  int ordinal = 0;
  void fields(auto& list) { list(device, ordinal); }
};

struct AskMemory {
  static constexpr Kind kind = 3;
  using Reply = MemoryInfo;
  Id device = 0;
  void fields(auto& list) { list(device); }
};

struct Allocate {
  static constexpr Kind kind = 4;
  using Reply = Range;
  Id device = 0;
  Id memory = 0;
  std::size_t bytes = 0;
  void fields(auto& list) { list(device, memory, bytes); }
};

struct ReserveAddresses {
  static constexpr Kind kind = 5;
  using Reply = Range;
  Id device = 0;
  Id memory = 0;
  std::size_t bytes = 0;
  void fields(auto& list) { list(device, memory, bytes); }
};

struct BackAddresses {
  static constexpr Kind kind = 6;
  using Reply = Range;
  Id addresses = 0;
  Id memory = 0;
  Range range{};
  void fields(auto& list) { list(addresses, memory, range); }
};

struct MayReach {
  static constexpr Kind kind = 7;
  using Reply = bool;
  Id device = 0;
  Address address = 0;
  void fields(auto& list) { list(device, address); }
};

struct Load {
  static constexpr Kind kind = 8;
  using Reply = std::string;  ///< The assembler's log.
  Id device = 0;
  Id module = 0;
  std::string name{};
  Bytes code{};
  bool is_cubin = false;
  int optimization = 3;
  bool line_info = false;
  std::optional<int> max_registers{};
  void fields(auto& list) { list(device, module, name, code, is_cubin, optimization, line_info, max_registers); }
};

struct FindKernel {
  static constexpr Kind kind = 9;
  using Reply = KernelResources;
  Id module = 0;
  Id kernel = 0;
  std::string name{};
  void fields(auto& list) { list(module, kernel, name); }
};

struct FindVariable {
  static constexpr Kind kind = 10;
  using Reply = Range;
  Id module = 0;
  std::string name{};
  void fields(auto& list) { list(module, name); }
};

struct AskOccupancy {
  static constexpr Kind kind = 11;
  using Reply = int;  ///< Blocks on a multiprocessor.
  Id kernel = 0;
  int threads = 0;
  std::size_t shared_bytes = 0;
  void fields(auto& list) { list(kernel, threads, shared_bytes); }
};

struct AskElapsed {
  static constexpr Kind kind = 12;
  using Reply = std::int64_t;  ///< Nanoseconds.
  Id start = 0;
  Id end = 0;
  void fields(auto& list) { list(start, end); }
};

// Notes, which get no answer.

struct CreateStream {
  static constexpr Kind kind = 64;
  Id device = 0;
  Id stream = 0;
  int priority = 0;
  void fields(auto& list) { list(device, stream, priority); }
};

struct Release {
  static constexpr Kind kind = 65;
  Id object = 0;
  void fields(auto& list) { list(object); }
};

/// For a device that keeps the bounds of buffers, as is the next.
struct Born {
  static constexpr Kind kind = 66;
  Id memory = 0;
  Range range{};
  void fields(auto& list) { list(memory, range); }
};

struct Died {
  static constexpr Kind kind = 67;
  Id device = 0;
  Address address = 0;
  void fields(auto& list) { list(device, address); }
};

struct Dropped {
  static constexpr Kind kind = 68;
  Id device = 0;
  Address address = 0;
  void fields(auto& list) { list(device, address); }
};

/// The user knows that the work of a device, a stream or a mark has finished.
struct Seen {
  static constexpr Kind kind = 69;
  Id object = 0;
  void fields(auto& list) { list(object); }
};

// Commands, which run in the order of a stream and get no answer.

template <class Work>
struct Command {
  static constexpr Kind kind = Work::kind;
  Id stream = 0;
  Work work{};
  void fields(auto& list) {
    list(stream);
    work.fields(list);
  }
};

template <class Work>
Position weight_of(const Work& work) {
  if constexpr (requires { work.load(); }) return command_weight + work.load();
  return command_weight;
}

struct Launch {
  static constexpr Kind kind = 128;
  Id kernel = 0;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t shared_bytes = 0;
  bool cooperative = false;
  Bytes arguments{};  ///< One after another, without padding.
  void fields(auto& list) { list(kernel, grid, block, shared_bytes, cooperative, arguments); }
  [[nodiscard]] std::size_t load() const { return arguments.size(); }
};

struct Copy {
  static constexpr Kind kind = 129;
  Box box{};
  Place from{};
  Place to{};
  void fields(auto& list) { list(box, from, to); }
};

/// The message's data is the box's rows, side by side.
struct Upload {
  static constexpr Kind kind = 130;
  Box box{};
  Place to{};
  void fields(auto& list) { list(box, to); }
  [[nodiscard]] std::size_t load() const { return box.volume(); }
};

struct Download {
  static constexpr Kind kind = 131;
  Box box{};
  Place from{};
  void fields(auto& list) { list(box, from); }
  [[nodiscard]] std::size_t load() const { return box.volume(); }
};

struct PeerCopy {
  static constexpr Kind kind = 132;
  Id source = 0;  ///< A stream of the other device.
  Address from = 0;
  Range to{};
  void fields(auto& list) { list(source, from, to); }
};

struct Fill {
  static constexpr Kind kind = 133;
  Box box{};
  Place to{};
  Bytes pattern{};
  void fields(auto& list) { list(box, to, pattern); }
  [[nodiscard]] std::size_t load() const { return pattern.size(); }
};

/// Makes a mark: one record of an event.
struct Record {
  static constexpr Kind kind = 134;
  Id mark = 0;
  bool is_timed = false;
  void fields(auto& list) { list(mark, is_timed); }
};

struct Wait {
  static constexpr Kind kind = 135;
  Id mark = 0;
  void fields(auto& list) { list(mark); }
};

/// The buffer was allocated in this stream's order.
struct Ready {
  static constexpr Kind kind = 136;
  Address address = 0;
  void fields(auto& list) { list(address); }
};

// From the server.

template <class Reply>
struct Answer {
  static constexpr Kind kind = 192;
  std::optional<Failure> failure{};
  Reply reply{};
  void fields(auto& list) { list(failure, reply); }
};

/// The stream has done its commands so far. All that they downloaded, printed or failed with has been sent.
struct Reached {
  static constexpr Kind kind = 193;
  Id stream = 0;
  Position position = 0;
  void fields(auto& list) { list(stream, position); }
};

/// The message's data is that of the download which took the stream to this position.
struct Downloaded {
  static constexpr Kind kind = 194;
  Id stream = 0;
  Position position = 0;
  void fields(auto& list) { list(stream, position); }
};

struct Printed {
  static constexpr Kind kind = 195;
  std::string text{};
  bool is_error = false;  ///< It is for standard error, where a driver tells of a failed `assert`.
  void fields(auto& list) { list(text, is_error); }
};

/// A command failed, or a kernel did. Without a device and a stream, it is the fault of no call.
struct Failed {
  static constexpr Kind kind = 196;
  Id device = 0;
  Failure failure{};
  Id stream = 0;
  Position position = 0;  ///< Of the stream after that command.
  void fields(auto& list) { list(device, failure, stream, position); }
};

/// Why the server ends the connection.
struct Farewell {
  static constexpr Kind kind = 197;
  std::string reason{};
  void fields(auto& list) { list(reason); }
};

}  // namespace message

inline message::Range range_of(std::span<const std::byte> bytes) { return {address_of(bytes.data()), bytes.size()}; }

}  // namespace gpux::detail::remote
