// The driver's own pool of device memory: whichever is current for a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include <cuda.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>
#include <gpux/cuda/context.hpp>
#include <gpux/cuda/memory.hpp>

namespace gpux::detail::cuda {

class DriverPool {
 public:
  explicit DriverPool(const Context& context) : context_(context) {}

  /// On a stream that has no other work, so that the memory is ready everywhere without a wait for the user's.
  [[nodiscard]] Expected<Memory> allocate(std::size_t bytes) const {
    GPUX_TRY(CUstream own, stream());
    GPUX_TRY(Memory memory, as_out_of_memory(Memory::allocate_on(context_, own, bytes), bytes));
    GPUX_TRY(context_.call(&Driver::stream_synchronize, own));
    return memory;
  }

  [[nodiscard]] Expected<std::uint64_t> attribute(DriverPoolAttribute which) const {
    GPUX_TRY(CUmemoryPool pool, settled());
    int flag = 0;
    std::uint64_t bytes = 0;
    GPUX_TRY(context_.call(&Driver::pool_get_attribute, pool, native(which), place_for(which, flag, bytes)));
    return is_flag(which) ? static_cast<std::uint64_t>(flag) : bytes;
  }

  [[nodiscard]] Status set_attribute(DriverPoolAttribute which, std::uint64_t value) const {
    GPUX_TRY(CUmemoryPool pool, settled());
    int flag = value != 0 ? 1 : 0;
    return context_.call(&Driver::pool_set_attribute, pool, native(which), place_for(which, flag, value));
  }

  [[nodiscard]] Status trim(std::size_t keep) const {
    GPUX_TRY(CUmemoryPool pool, settled());
    return context_.call(&Driver::pool_trim, pool, keep);
  }

  [[nodiscard]] CUmemoryPool native_handle() const {
    const Expected<CUmemoryPool> pool = current();
    return pool ? *pool : nullptr;
  }

 private:
  static bool is_flag(DriverPoolAttribute which) { return which < DriverPoolAttribute::release_threshold; }

  static void* place_for(DriverPoolAttribute which, int& flag, std::uint64_t& bytes) {
    return is_flag(which) ? static_cast<void*>(&flag) : &bytes;
  }

  static CUmemPool_attribute native(DriverPoolAttribute which) {
    switch (which) {
      case DriverPoolAttribute::follow_event_dependencies: return CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES;
      case DriverPoolAttribute::allow_opportunistic: return CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC;
      case DriverPoolAttribute::allow_internal_dependencies: return CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES;
      case DriverPoolAttribute::release_threshold: return CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
      case DriverPoolAttribute::reserved: return CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT;
      case DriverPoolAttribute::peak_reserved: return CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH;
      case DriverPoolAttribute::in_use: return CU_MEMPOOL_ATTR_USED_MEM_CURRENT;
      case DriverPoolAttribute::peak_in_use: return CU_MEMPOOL_ATTR_USED_MEM_HIGH;
    }
    return {};
  }

  [[nodiscard]] Expected<CUmemoryPool> current() const {
    CUmemoryPool pool{};
    GPUX_TRY(context_.call(&Driver::pool_get_current, &pool, context_.device()));
    return pool;
  }

  /// The pool, once it has seen our frees finish.
  [[nodiscard]] Expected<CUmemoryPool> settled() const {
    GPUX_TRY(CUstream own, stream());
    GPUX_TRY(context_.call(&Driver::stream_synchronize, own));
    return current();
  }

  [[nodiscard]] Expected<CUstream> stream() const {
    const std::scoped_lock lock(mutex_);
    if (!stream_) {
      CUstream created{};
      GPUX_TRY(context_.call(&Driver::stream_create, &created, CU_STREAM_NON_BLOCKING, 0));
      stream_ = decltype(stream_)(created, {&context_});
    }
    return stream_.get();
  }

  const Context& context_;
  mutable std::mutex mutex_;
  mutable Owned<CUstream, &Driver::stream_destroy> stream_;  // Made when first needed.
};

}  // namespace gpux::detail::cuda
