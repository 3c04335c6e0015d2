// What a stream spends a stretch of time on, in the words of a trace.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <gpux/core/commands.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/plan.hpp>
#include <gpux/core/rows.hpp>
#include <gpux/core/texels.hpp>

namespace gpux::detail::profile {

enum class Category : std::uint8_t {
  none,  ///< Takes no time, and is left out.
  kernel,
  graph,
  command,
  scope,
};

struct Activity {
  Category category = Category::none;
  std::string name{};     ///< Any bytes.
  std::string details{};  ///< The members of a JSON object.

  [[nodiscard]] bool has_total() const { return category == Category::kernel || category == Category::graph; }
};

constexpr std::string_view name_of(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::device: return "device";
    case MemoryKind::pinned: return "pinned";
    case MemoryKind::managed: return "managed";
    case MemoryKind::ordinary: return "ordinary";
  }
  return "unknown";
}

inline std::string json_extents(const std::array<std::uint32_t, 3>& extents) {
  return concat('[', extents[0], ',', extents[1], ',', extents[2], ']');
}

inline Activity transfer(std::string_view name, std::size_t bytes) {
  return {Category::command, std::string(name), concat(R"("bytes":)", bytes)};
}

/// A command with nothing more to tell goes by the name of the operation that gave it.
template <class Command>
Activity describe(std::string_view operation, const Command&) {
  return {Category::command, std::string(operation)};
}

template <class Function>
Activity launch_with_grid(const command::Launch<Function>& launch, std::string_view grid) {
  return {Category::kernel, launch.kernel->cpp_name.empty() ? launch.kernel->name : launch.kernel->cpp_name,
          concat(R"("grid":)", grid, R"(,"block":)", json_extents(launch.block), R"(,"shared_bytes":)",
                 launch.shared_bytes)};
}

template <class Function>
Activity describe(std::string_view, const command::Launch<Function>& launch) {
  return launch_with_grid(launch, json_extents(launch.grid));
}

template <class Function>
Activity describe(std::string_view, const step::Launch<Function>& indirect) {
  return launch_with_grid(indirect.launch, R"("indirect")");
}

inline Activity describe(std::string_view, const command::Copy& copy) {
  Activity activity = transfer("copy", total_bytes(copy));
  activity.details += concat(R"(,"from":")", name_of(copy.from_kind), R"(","to":")", name_of(copy.to_kind), '"');
  return activity;
}

inline Activity describe(std::string_view operation, const command::ArrayCopy& copy) {
  return describe(operation, copy.box);
}

template <class Stream>
Activity describe(std::string_view, const command::PeerCopy<Stream>& peer) {
  Activity activity = transfer("copy", peer.bytes);
  activity.details += R"(,"from":"peer","to":"device")";
  return activity;
}

inline Activity describe(std::string_view, const command::CopyBatch& batch) {
  std::size_t bytes = 0;
  for (const command::Copy& copy : batch.copies) bytes += copy.bytes;
  Activity activity = transfer("copy", bytes);
  activity.details += concat(R"(,"copies":)", batch.copies.size());
  return activity;
}

inline Activity describe(std::string_view, const command::Fill& fill) { return transfer("fill", total_bytes(fill)); }
inline Activity describe(std::string_view, const command::Prefetch& each) { return transfer("prefetch", each.bytes); }

template <class Graph>
Activity describe(std::string_view, const command::Replay<Graph>&) {
  return {Category::graph, "graph launch"};  // Which no kernel can be called.
}

template <class Event>
Activity describe(std::string_view, const command::Wait<Event>&) {
  return {Category::command, "wait"};
}

template <class Event>
Activity describe(std::string_view, const command::Record<Event>&) {
  return {};
}

}  // namespace gpux::detail::profile
