// Shares tensors with other libraries, such as NumPy and PyTorch, through DLPack and without a copy.
//
// `Managed` is either kind of managed tensor: one from dlpack/abi.hpp, or one from the standard's own header.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <gpux/adopt.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/device.hpp>
#include <gpux/dlpack/abi.hpp>
#include <gpux/dlpack/export.hpp>
#include <gpux/dlpack/import.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/stream.hpp>
#include <gpux/tensor.hpp>

namespace gpux {
namespace detail {

inline Error distant_tensor(const char* operation) {
  return failure(Errc::unsupported, operation, ": no other library reaches a server's memory; copy the tensor");
}

}  // namespace detail

struct DlpackOptions {
  /// Waits for the stream. Without it, have the consumer's stream wait for an event instead.
  bool wait = true;
  /// The deleter waits for all work on the GPU, which the consumer may have queued on the memory. Without it, the
  /// consumer must have finished, or have used only streams that gpux knows of.
  bool deleter_waits = true;
};

/// Calls a managed tensor's deleter.
struct DlpackDeleter {
  template <class Managed>
  void operator()(Managed* managed) const {
    if (managed->deleter != nullptr) managed->deleter(managed);
  }
};

/// `release()` it to hand it to a consumer.
template <class Managed = dlpack::ManagedTensorVersioned>
using DlpackPointer = std::unique_ptr<Managed, DlpackDeleter>;

/// Describes `tensor`, and keeps its memory alive until the deleter is called. `stream` has the work that makes its
/// values.
template <class Managed = dlpack::ManagedTensorVersioned, class T, std::size_t Rank, class B>
[[nodiscard]] Expected<DlpackPointer<Managed>> to_dlpack(Stream<B>& stream, const detail::Strided<T, Rank, B>& tensor,
                                                         DlpackOptions options = {}) {
  static_assert(!std::is_const_v<T> || detail::Versioned<Managed>, "only a versioned tensor can be marked read-only");
  const auto& state = detail::Access::state(stream);
  if (!state) return detail::empty_object("to_dlpack", "stream");
  GPUX_TRY(state->device->admit("to_dlpack"));
  if (detail::Distant<B>) return detail::distant_tensor("to_dlpack");
  const detail::ExtentUse use = detail::use_of(tensor);
  if (const Status usable = use.check(state->device.get()); !usable)
    return detail::in_context(usable.error(), "to_dlpack");
  // The host's checkers cannot see what the consumer will write.
  if constexpr (detail::raw::Stream<B>::shares_host_memory && !std::is_const_v<T>) {
    if (options.wait) GPUX_TRY(stream.external([] {}));
  }
  if (options.wait) GPUX_TRY(stream.sync());
  auto exported = std::make_unique<detail::Exported<Managed, B>>(state->device, use, options.deleter_waits);
  exported->describe(detail::Access::state(tensor).layout(), detail::dlpack_type_of<T>(), std::is_const_v<T>);
  return DlpackPointer<Managed>(exported.release()->managed());
}

/// A tensor over another library's memory, whose values must be ready. If this succeeds it owns `managed`, whose
/// deleter is called once no work can use the memory: on any thread, and under the rules of a callback.
template <class T, std::size_t Rank, class B, class Managed>
[[nodiscard]] Expected<Tensor<T, Rank, B>> from_dlpack(const Device<B>& device, Managed* managed) {
  if (!detail::Access::state(device)) return detail::empty_object("from_dlpack", "device");
  if (detail::Distant<B>) return detail::distant_tensor("from_dlpack");
  const detail::Wanted wanted{detail::dlpack_type_of<T>(), Rank, !std::is_const_v<T>,
                              detail::raw::Stream<B>::shares_host_memory, device.ordinal()};
  Extents<Rank> extents;
  Strides<Rank> strides;
  const Expected<detail::Imported> imported = detail::read_managed(managed, wanted, extents, strides);
  if (!imported) return detail::in_context(imported.error(), "from_dlpack");

  const auto owner = std::make_shared<DlpackPointer<Managed>>();
  auto buffer = adopt(device, reinterpret_cast<T*>(imported->lowest), imported->count, owner);
  if (!buffer) return detail::in_context(buffer.error(), "from_dlpack");
  owner->reset(managed);
  const TensorView<T, Rank, B> view = as_tensor(*buffer, extents, strides);
  return detail::Access::make<Tensor<T, Rank, B>>(std::move(*buffer), view);
}

}  // namespace gpux
