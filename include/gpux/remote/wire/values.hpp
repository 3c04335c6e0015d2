// The library's own types as records. Their order here, and that of their enumerators, is the protocol's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/device_info.hpp>
#include <gpux/core/error.hpp>
#include <gpux/core/finding.hpp>
#include <gpux/core/graph_info.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/remote/wire/encoding.hpp>

namespace gpux::detail::remote {

template <>
inline constexpr Reuse highest<Reuse> = Reuse::in_order;
// These grow with the library. One that is newer than its reader is "unknown" there, and harms nothing.
template <>
inline constexpr Errc highest<Errc> = static_cast<Errc>(UINT8_MAX);
template <>
inline constexpr FaultKind highest<FaultKind> = static_cast<FaultKind>(UINT8_MAX);
template <>
inline constexpr Finding::Action highest<Finding::Action> = static_cast<Finding::Action>(UINT8_MAX);
template <>
inline constexpr Feature highest<Feature> = static_cast<Feature>(UINT8_MAX);

template <>
struct Fields<Dim3> {
  static void of(Dim3& it, auto& list) { list(it.x, it.y, it.z); }
};

template <>
struct Fields<Version> {
  static void of(Version& it, auto& list) { list(it.major, it.minor); }
};

template <>
struct Fields<Limits> {
  static void of(Limits& it, auto& list) {
    list(it.grid, it.block, it.threads_per_block, it.warp_size, it.multiprocessors, it.threads_per_multiprocessor,
         it.blocks_per_multiprocessor, it.registers_per_block, it.shared_bytes_per_block,
         it.shared_bytes_per_multiprocessor, it.constant_bytes, it.most_urgent_priority);
  }
};

template <>
struct Fields<DeviceInfo> {
  static void of(DeviceInfo& it, auto& list) {
    list(it.name, it.compute_capability, it.driver_version, it.limits, it.features);
  }
};

template <>
struct Fields<Pooling> {
  static void of(Pooling& it, auto& list) { list(it.reuse, it.gap, it.tract_bytes); }
};

template <>
struct Fields<MemoryInfo> {
  static void of(MemoryInfo& it, auto& list) { list(it.free, it.total); }
};

template <>
struct Fields<KernelResources> {
  static void of(KernelResources& it, auto& list) {
    list(it.registers, it.shared_bytes, it.constant_bytes, it.local_bytes, it.threads_per_block);
  }
};

template <>
struct Fields<InstantiateOptions> {
  static void of(InstantiateOptions& it, auto& list) { list(it.upload, it.keep_priorities); }
};

template <>
struct Fields<Finding::Party> {
  static void of(Finding::Party& it, auto& list) {
    list(it.action, it.bytes, it.work, it.thread, it.block, it.source_file, it.source_line, it.ptx_line,
         it.instruction);
  }
};

template <>
struct Fields<Finding::Memory> {
  static void of(Finding::Memory& it, auto& list) { list(it.name, it.size, it.offset, it.argument); }
};

template <>
struct Fields<Finding> {
  static void of(Finding& it, auto& list) { list(it.kind, it.parties, it.memory); }
};

/// An `Error`, taken apart.
struct Failure {
  Errc code = Errc::backend_failed;
  std::string message{};
  int native_code = 0;
  std::optional<FaultKind> fault_kind{};  ///< If it is set, the message lacks the kind in brackets.
  std::optional<Finding> finding{};

  void fields(auto& list) { list(code, message, native_code, fault_kind, finding); }

  static Failure of(const Error& error) {
    Failure parts{error.code(), error.message(), error.native_code(), error.fault_kind()};
    if (parts.fault_kind) parts.message.erase(0, Error::fault(*parts.fault_kind, "").message().size());
    if (error.finding() != nullptr) parts.finding = *error.finding();
    return parts;
  }

  [[nodiscard]] Error error() const {
    if (finding) return Error::fault(*finding, message);
    return fault_kind ? Error::fault(*fault_kind, message, native_code) : Error(code, message, native_code);
  }
};

}  // namespace gpux::detail::remote
