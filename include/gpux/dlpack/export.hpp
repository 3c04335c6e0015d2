// What stands behind a tensor that gpux has handed out through DLPack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/dlpack/abi.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/layout.hpp>

namespace gpux::detail {

template <class Managed>
concept Versioned = requires(Managed managed) { managed.version; };

template <class T>
constexpr dlpack::DataType dlpack_type_of() {
  constexpr dlpack::DataType type = dlpack::TypeOf<std::remove_const_t<T>>::value;
  static_assert(std::size_t{type.bits} * type.lanes == 8 * sizeof(T),
                "the bits and lanes of TypeOf must fill the type");
  return type;
}

/// Deletes itself when the deleter of `managed()` is called.
template <class Managed, class B>
class Exported {
 public:
  Exported(DeviceOwner<B> device, const ExtentUse& first, bool deleter_waits)
      : device_(std::move(device)),
        memory_(first.extent().origin.lock()),
        deleter_waits_(deleter_waits && !raw::Stream<B>::shares_host_memory) {
    managed_.manager_ctx = this;
    managed_.deleter = release;
    auto& tensor = managed_.dl_tensor;
    tensor.data = first.extent().address + memory_->copy_offset;
    const dlpack::DeviceType type = device_type();
    tensor.device.device_type = static_cast<decltype(tensor.device.device_type)>(type);
    tensor.device.device_id = type == dlpack::DeviceType::cuda ? device_->ordinal : 0;
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() = default;

  void describe(LayoutView layout, dlpack::DataType type, [[maybe_unused]] bool is_read_only) {
    numbers_.assign(layout.extents.begin(), layout.extents.end());
    numbers_.insert(numbers_.end(), layout.strides.begin(), layout.strides.end());
    auto& tensor = managed_.dl_tensor;
    tensor.ndim = static_cast<std::int32_t>(layout.extents.size());
    tensor.dtype = {static_cast<decltype(tensor.dtype.code)>(type.code), type.bits, type.lanes};
    tensor.shape = numbers_.data();
    tensor.strides = numbers_.data() + layout.extents.size();
    if constexpr (Versioned<Managed>) {
      managed_.version = {1, 0};
      managed_.flags = is_read_only ? dlpack::ManagedTensorVersioned::read_only_flag : 0;
    }
  }

  [[nodiscard]] Managed* managed() { return &managed_; }

 private:
  [[nodiscard]] dlpack::DeviceType device_type() const {
    if (raw::Stream<B>::shares_host_memory) return dlpack::DeviceType::cpu;
    if (memory_->kind == MemoryKind::pinned) return dlpack::DeviceType::cuda_host;
    return memory_->kind == MemoryKind::managed ? dlpack::DeviceType::cuda_managed : dlpack::DeviceType::cuda;
  }

  static void release(Managed* managed) {
    std::unique_ptr<Exported> self(static_cast<Exported*>(managed->manager_ctx));
    if (!self->deleter_waits_ || self->device_->is_inherited()) return;
    finish_outside_callback(self.release(), [](Exported* waiting) {
      const std::unique_ptr<Exported> last(waiting);
      last->device_->errors->unobserved(last->device_->backend.sync());
    });
  }

  Managed managed_{};
  DeviceOwner<B> device_;
  std::shared_ptr<const Origin> memory_;
  std::vector<std::int64_t> numbers_;  // The extents, then the strides.
  bool deleter_waits_;
};

}  // namespace gpux::detail
