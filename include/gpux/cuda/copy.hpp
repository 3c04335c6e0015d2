// Copies as the driver's calls. The context is current.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <cuda.h>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

constexpr bool is_host_side(MemoryKind kind) { return kind == MemoryKind::pinned || kind == MemoryKind::ordinary; }
inline bool is_on_host(const command::Copy& copy) { return is_host_side(copy.from_kind) && is_host_side(copy.to_kind); }

inline bool is_default(CUstream stream) {
  return stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

inline CUDA_MEMCPY3D describe(const command::Copy& copy) {
  const bool has_planes = copy.planes.count > 1;
  CUDA_MEMCPY3D box{};
  box.srcMemoryType = box.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  box.srcDevice = device_pointer(copy.from);
  box.srcPitch = copy.rows.from_pitch;
  box.srcHeight = has_planes ? copy.planes.from_pitch / copy.rows.from_pitch : copy.rows.count;
  box.dstDevice = device_pointer(copy.to);
  box.dstPitch = copy.rows.to_pitch;
  box.dstHeight = has_planes ? copy.planes.to_pitch / copy.rows.to_pitch : copy.rows.count;
  box.WidthInBytes = copy.bytes;
  box.Height = copy.rows.count;
  box.Depth = copy.planes.count;
  return box;
}

inline Status copy(const Driver& driver, CUstream stream, const command::Copy& copy) {
  if (copy.rows.count > 1) {
    const CUDA_MEMCPY3D box = describe(copy);
    return driver.copy_rows(&box, stream);
  }
  return driver.copy(device_pointer(copy.to), device_pointer(copy.from), copy.bytes, stream);
}

/// In one call, where the driver has it: from CUDA 12.8 on, and not for a default stream.
inline Status copy_all(const Driver& driver, CUstream stream, std::span<const command::Copy> copies) {
#if CUDA_VERSION >= 12080
  if (driver.copy_batch.raw != nullptr && !is_default(stream) && copies.size() > 1) {
    std::vector<CUdeviceptr> sources;
    std::vector<CUdeviceptr> targets;
    std::vector<std::size_t> sizes;
    for (const command::Copy& each : copies) {
      sources.push_back(device_pointer(each.from));
      targets.push_back(device_pointer(each.to));
      sizes.push_back(each.bytes);
    }
    CUmemcpyAttributes attributes{};
    attributes.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
    std::size_t first = 0;
    std::size_t failed = 0;
    return driver.copy_batch(targets.data(), sources.data(), sizes.data(), copies.size(), &attributes, &first, 1,
                             &failed, stream);
  }
#endif
  for (const command::Copy& each : copies) GPUX_TRY(copy(driver, stream, each));
  return {};
}

}  // namespace gpux::detail::cuda
