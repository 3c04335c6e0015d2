// The driver's functions for modules and kernels; see driver.hpp.
#pragma once

#define GPUX_DETAIL_CUDA_MODULE_FUNCTIONS(X)          \
  X(module_load, cuModuleLoadDataEx, 2010)            \
  X(module_unload, cuModuleUnload, 2000)              \
  X(module_get_function, cuModuleGetFunction, 2000)   \
  X(module_get_global, cuModuleGetGlobal, 3020)       \
  X(function_get_attribute, cuFuncGetAttribute, 2020) \
  X(function_set_attribute, cuFuncSetAttribute, 9000) \
  X(function_occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050)
