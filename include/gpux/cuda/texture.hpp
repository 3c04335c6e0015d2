// The CUDA backend's arrays, textures and surfaces, and copies of texels.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <cuda.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/texels.hpp>
#include <gpux/core/texture_rules.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

inline CUarray_format native_type(TexelFormat format) {
  constexpr std::array types{CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_SIGNED_INT8,    CU_AD_FORMAT_UNSIGNED_INT16,
                             CU_AD_FORMAT_SIGNED_INT16,  CU_AD_FORMAT_UNSIGNED_INT32, CU_AD_FORMAT_SIGNED_INT32,
                             CU_AD_FORMAT_HALF,          CU_AD_FORMAT_FLOAT};
  return types[static_cast<std::size_t>(format.type)];
}

inline CUarray native_array(ArrayHandle handle) { return std::bit_cast<CUarray>(handle); }

/// The driver tells the geometry by which extents are zero.
inline CUDA_ARRAY3D_DESCRIPTOR describe(const TexelLayout& layout) {
  const Geometry geometry = layout.geometry;
  CUDA_ARRAY3D_DESCRIPTOR array{};
  array.Width = layout.size[0];
  array.Height = geometry == Geometry::line || geometry == Geometry::lines ? 0 : layout.size[1];
  array.Depth = geometry == Geometry::line || geometry == Geometry::plane ? 0 : layout.size[2];
  array.Format = native_type(layout.format);
  array.NumChannels = static_cast<unsigned>(layout.format.channels);
  if (layout.is_layered()) array.Flags |= CUDA_ARRAY3D_LAYERED;
  if (layout.is_cubemap()) array.Flags |= CUDA_ARRAY3D_CUBEMAP;
  if (geometry != Geometry::line || layout.size[0] <= longest_line_surface) array.Flags |= CUDA_ARRAY3D_SURFACE_LDST;
  constexpr std::size_t longest_gathered_side = 32'768;
  if (geometry == Geometry::plane && array.Width <= longest_gathered_side && array.Height <= longest_gathered_side) {
    array.Flags |= CUDA_ARRAY3D_TEXTURE_GATHER;
  }
  return array;
}

inline CUDA_MEMCPY3D describe(const command::ArrayCopy& copy) {
  const command::Copy& box = copy.box;
  CUDA_MEMCPY3D native{};
  native.WidthInBytes = box.bytes;
  native.Height = box.rows.count;
  native.Depth = box.planes.count;

  native.srcMemoryType = copy.from.array != 0 ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
  native.srcArray = native_array(copy.from.array);
  native.srcXInBytes = copy.from.at[0];
  native.srcY = copy.from.at[1];
  native.srcZ = copy.from.at[2];
  native.srcDevice = device_pointer(box.from);
  native.srcPitch = box.rows.from_pitch;
  native.srcHeight = box.planes.from_pitch / box.rows.from_pitch;

  native.dstMemoryType = copy.to.array != 0 ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_UNIFIED;
  native.dstArray = native_array(copy.to.array);
  native.dstXInBytes = copy.to.at[0];
  native.dstY = copy.to.at[1];
  native.dstZ = copy.to.at[2];
  native.dstDevice = device_pointer(box.to);
  native.dstPitch = box.rows.to_pitch;
  native.dstHeight = box.planes.to_pitch / box.rows.to_pitch;
  return native;
}

inline CUDA_RESOURCE_DESC resource_of(const TextureDescription& texture) {
  const TexelLayout& layout = texture.layout;
  const CUdeviceptr start = device_pointer(texture.address);
  const auto channels = static_cast<unsigned>(texture.format.channels);
  CUDA_RESOURCE_DESC resource;
  std::memset(&resource, 0, sizeof resource);  // All of its union.
  if (layout.geometry == Geometry::linear) {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {start, native_type(texture.format), channels, layout.row_bytes()};
  } else if (layout.geometry == Geometry::pitched) {
    resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D = {start,        native_type(texture.format), channels, layout.size[0], layout.size[1],
                            texture.pitch};
  } else {
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = native_array(texture.array);
  }
  return resource;
}

inline CUDA_TEXTURE_DESC describe(const Sampler& sampler) {
  constexpr std::array modes{CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_BORDER, CU_TR_ADDRESS_MODE_WRAP,
                             CU_TR_ADDRESS_MODE_MIRROR};
  CUDA_TEXTURE_DESC native{};
  for (std::size_t i = 0; i < sampler.address.size(); ++i) {
    native.addressMode[i] = modes[static_cast<std::size_t>(sampler.address[i])];
  }
  native.filterMode = sampler.filter == Filter::linear ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  if (!sampler.normalized_reads) native.flags |= CU_TRSF_READ_AS_INTEGER;
  if (sampler.normalized_coordinates) native.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  std::memcpy(native.borderColor, sampler.border.data(), sizeof native.borderColor);
  return native;
}

inline CUDA_RESOURCE_VIEW_DESC view_of(const TextureDescription& texture) {
  const CUDA_ARRAY3D_DESCRIPTOR array = describe(texture.layout);
  CUDA_RESOURCE_VIEW_DESC view{};
  // The driver lists the types in the same order, each with 1, 2 and 4 channels.
  view.format = static_cast<CUresourceViewFormat>(
      CU_RES_VIEW_FORMAT_UINT_1X8 + (3 * static_cast<int>(texture.format.type)) + (texture.format.channels / 2));
  view.width = array.Width;
  view.height = array.Height;
  view.depth = array.Depth;
  if (texture.layout.is_layered()) {
    // Of a layered cubemap, the driver takes the first as a face, and the difference as a number of cubemaps.
    const unsigned per_layer = texture.layout.is_cubemap() ? cube_faces : 1;
    view.firstLayer = texture.first_z;
    view.lastLayer = view.firstLayer + (texture.count_z / per_layer) - 1;
  }
  return view;
}

class Array {
 public:
  static Expected<Array> create(const Context& context, const TexelLayout& layout) {
    const CUDA_ARRAY3D_DESCRIPTOR description = describe(layout);
    CUarray native{};
    GPUX_TRY(context.call(&Driver::array_create, &native, &description));
    Array array;
    array.owned_ = decltype(owned_)(native, {&context});
    return array;
  }

  [[nodiscard]] ArrayHandle handle() const { return std::bit_cast<ArrayHandle>(owned_.get()); }

 private:
  Owned<CUarray, &Driver::array_destroy> owned_;
};

class Texture {
 public:
  static Expected<Texture> create(const Context& context, const TextureDescription& description) {
    const CUDA_RESOURCE_DESC resource = resource_of(description);
    CUtexObject native{};
    Texture texture;
    if (description.is_surface) {
      GPUX_TRY(context.call(&Driver::surface_create, &native, &resource));
      texture.surface_ = decltype(surface_)(native, {&context});
      return texture;
    }
    const TexelLayout& layout = description.layout;
    const bool is_view =
        layout.is_array() && (description.format != layout.format || description.count_z != layout.size[2]);
    const CUDA_TEXTURE_DESC sampler = describe(description.sampler);
    const CUDA_RESOURCE_VIEW_DESC view = view_of(description);
    GPUX_TRY(context.call(&Driver::texture_create, &native, &resource, &sampler, is_view ? &view : nullptr));
    texture.texture_ = decltype(texture_)(native, {&context});
    return texture;
  }

  [[nodiscard]] std::uint64_t handle() const { return surface_ ? surface_.get() : texture_.get(); }

 private:
  // One of these is set.
  Owned<CUtexObject, &Driver::texture_destroy> texture_;
  Owned<CUsurfObject, &Driver::surface_destroy> surface_;
};

}  // namespace gpux::detail::cuda
