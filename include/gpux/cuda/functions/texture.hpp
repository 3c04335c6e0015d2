// The driver's functions for arrays, textures and surfaces; see driver.hpp.
#pragma once

#define GPUX_DETAIL_CUDA_TEXTURE_FUNCTIONS(X)  \
  X(array_create, cuArray3DCreate, 3020)       \
  X(array_destroy, cuArrayDestroy, 2000)       \
  X(texture_create, cuTexObjectCreate, 5000)   \
  X(texture_destroy, cuTexObjectDestroy, 5000) \
  X(surface_create, cuSurfObjectCreate, 5000)  \
  X(surface_destroy, cuSurfObjectDestroy, 5000)
