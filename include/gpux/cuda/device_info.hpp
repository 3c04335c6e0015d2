// Asks the driver what a GPU is and what it can do.
#pragma once

#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include <cuda.h>

#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

/// Reads a device's attributes, and keeps the first error for the end.
class AttributeReader {
 public:
  explicit AttributeReader(const Context& context) : context_(context) {}

  int operator()(CUdevice_attribute attribute) {
    int value = 0;
    if (status_) status_ = context_.driver().device_get_attribute(&value, attribute, context_.device());
    return value;
  }

  std::size_t bytes(CUdevice_attribute attribute) { return static_cast<std::size_t>((*this)(attribute)); }
  [[nodiscard]] const Status& status() const { return status_; }

 private:
  const Context& context_;
  Status status_;
};

inline Limits read_limits(AttributeReader& read, int most_urgent_priority) {
  return {
      .grid = {read(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), read(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
               read(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
      .block = {read(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), read(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                read(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .threads_per_block = read(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .warp_size = read(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .multiprocessors = read(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .threads_per_multiprocessor = read(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .blocks_per_multiprocessor = read(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      .registers_per_block = read(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      .shared_bytes_per_block = read.bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .shared_bytes_per_multiprocessor = read.bytes(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
      .constant_bytes = read.bytes(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY),
      .most_urgent_priority = most_urgent_priority,
  };
}

inline std::vector<Feature> read_features(AttributeReader& read) {
  constexpr std::array attributes{
      std::pair(Feature::cooperative_launch, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH),
      std::pair(Feature::stream_priorities, CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED),
      std::pair(Feature::registered_memory, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED),
      std::pair(Feature::read_only_registered_memory, CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED),
      std::pair(Feature::managed_memory, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY),
      std::pair(Feature::concurrent_managed_memory, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS),
      std::pair(Feature::driver_pool, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED),
      std::pair(Feature::mapped_memory, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY),
  };
  std::vector<Feature> features;
  for (const auto& [feature, attribute] : attributes) {
    if (read(attribute) != 0) features.push_back(feature);
  }
  return features;
}

inline Expected<DeviceInfo> read_device_info(const Context& context) {
  std::array<char, 256> name{};
  GPUX_TRY(context.driver().device_get_name(name.data(), static_cast<int>(name.size() - 1), context.device()));
  int least_urgent = 0;
  int most_urgent = 0;
  GPUX_TRY(context.call(&Driver::context_get_priority_range, &least_urgent, &most_urgent));
  AttributeReader read(context);
  DeviceInfo info{
      .name = name.data(),
      .compute_capability = {read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                             read(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)},
      .driver_version = context.driver().version,
      .limits = read_limits(read, most_urgent),
      .features = read_features(read),
  };
  GPUX_TRY(read.status());
  return info;
}

}  // namespace gpux::detail::cuda
