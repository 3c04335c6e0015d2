// Runs one instruction on a texture or a surface, once for each of many sets of operands.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "support/fixture.hpp"

namespace gpux::test {

struct Experiment {
  /// The registers l, x, y, z, a, b, c and e, in that order.
  using Operands = std::array<std::uint32_t, 8>;
  enum class Use : std::uint8_t { texture, surface, surface_stores };

  detail::TexelLayout layout{};
  std::vector<std::byte> texels{};
  Use use = Use::texture;
  TextureOptions options{};
  std::uint32_t first_slice = 0;  ///< Of a view, if it has any.
  std::uint32_t slices = 0;
  /// PTX that has the handle in t, and may set o0 to o3 by way of h0 to h3, w0, w1 and p.
  std::string statements{};
  std::vector<Operands> operands{};
};

class Laboratory : public Fixture {
 public:
  using Geometry = detail::Geometry;

  /// o0 to o3 for each set of operands; or the texels after stores, which one thread makes in turn.
  std::vector<std::byte> run(const Experiment& experiment) {
    switch (detail::bytes_of(experiment.layout.format)) {
      case 1: return run_with<std::array<std::byte, 1>>(experiment);
      case 2: return run_with<std::array<std::byte, 2>>(experiment);
      case 4: return run_with<std::array<std::byte, 4>>(experiment);
      case 8: return run_with<std::array<std::byte, 8>>(experiment);
      default: return run_with<std::array<std::byte, 16>>(experiment);
    }
  }

 private:
  static std::string module_of(const std::string& statements) {
    return R"(.version 8.1
      .target sm_70
      .address_size 64
      .entry each(.param .u64 handle, .param .u64 operands, .param .u64 results, .param .u32 count) {
        .reg .b32 l, x, y, z, a, b, c, e, o<4>, i, n, step;
        .reg .b16 h<4>;
        .reg .b64 t, w<2>, from, to;
        .reg .pred p;
        ld.param.u64 t, [handle];  ld.param.u32 n, [count];  mov.u32 i, %tid.x;  mov.u32 step, %ntid.x;
      next:
        setp.ge.u32 p, i, n;  @p ret;
        ld.param.u64 from, [operands];  mad.wide.u32 from, i, 32, from;
        ld.param.u64 to, [results];  mad.wide.u32 to, i, 16, to;
        ld.global.v4.b32 {l, x, y, z}, [from];  ld.global.v4.b32 {a, b, c, e}, [from+16];
        mov.b64 w0, 0;  mov.b64 w1, 0;  mov.b64 {o0, o1}, w0;  mov.b64 {o2, o3}, w0;  mov.b64 {h0, h1, h2, h3}, w0;
        )" +
           statements + R"(
        st.global.v4.b32 [to], {o0, o1, o2, o3};
        add.u32 i, i, step;  bra next;
      })";
  }

  template <class T>
  std::vector<std::byte> run_with(const Experiment& experiment) {
    const auto [width, height, depth] = experiment.layout.size;
    std::vector<T> texels(experiment.texels.size() / sizeof(T));
    std::memcpy(texels.data(), experiment.texels.data(), experiment.texels.size());
    switch (experiment.layout.geometry) {
      case Geometry::line: return on_array(experiment, texels, Extents{width}, TexelArrayKind::plain);
      case Geometry::plane: return on_array(experiment, texels, Extents{height, width}, TexelArrayKind::plain);
      case Geometry::lines: return on_array(experiment, texels, Extents{depth, width}, TexelArrayKind::layered);
      case Geometry::volume: return on_array(experiment, texels, Extents{depth, height, width}, TexelArrayKind::plain);
      case Geometry::planes:
        return on_array(experiment, texels, Extents{depth, height, width}, TexelArrayKind::layered);
      case Geometry::cube: return on_array(experiment, texels, Extents{depth, height, width}, TexelArrayKind::cubemap);
      case Geometry::cubes:
        return on_array(experiment, texels, Extents{depth, height, width}, TexelArrayKind::layered_cubemap);
      default: break;
    }
    const auto rows = allocate_tensor<T>(stream, Extents{height, width}, {.pitched = true}).value();
    stream.copy(texels, rows).value();
    TextureOptions options = experiment.options;
    options.format = experiment.layout.format;
    const bool is_linear = experiment.layout.geometry == Geometry::linear;
    return launch(
        experiment,
        (is_linear ? create_texture(device, rows[0], options) : create_texture(device, rows, options)).value());
  }

  template <class T, std::size_t Rank>
  std::vector<std::byte> on_array(const Experiment& experiment, const std::vector<T>& texels,
                                  const Extents<Rank>& extents, TexelArrayKind kind) {
    const auto array = allocate_texels<T>(device, extents, {.kind = kind, .format = experiment.layout.format}).value();
    stream.copy(texels, array).value();
    if (experiment.use == Experiment::Use::texture) {
      const std::size_t slices = experiment.slices != 0 ? experiment.slices : extents[0];
      return launch(experiment,
                    create_texture(device, array.slice(0, experiment.first_slice, slices), experiment.options).value());
    }
    std::vector<std::byte> results = launch(experiment, create_surface(device, array).value());
    if (experiment.use == Experiment::Use::surface) return results;
    results.resize(experiment.texels.size());
    stream.copy(array, std::span(reinterpret_cast<T*>(results.data()), texels.size())).value();
    return results;
  }

  std::vector<std::byte> launch(const Experiment& experiment, const Argument& handle) {
    const bool is_new = !kernels_.contains(experiment.statements);
    Kernel<>& each = kernels_[experiment.statements];
    if (is_new) each = device.load(Source::ptx(module_of(experiment.statements))).value().kernel("each").value();
    const auto count = static_cast<unsigned>(experiment.operands.size());
    const auto operands = stream.upload(experiment.operands).value();
    const auto results = allocate<std::byte>(stream, std::size_t{16} * count).value();
    const int threads = experiment.use == Experiment::Use::surface_stores ? 1 : 64;
    stream.launch(each, {.grid = 1, .block = threads}, handle, operands, results, count).value();
    return stream.download(results).value();
  }

  std::map<std::string, Kernel<>> kernels_;
};

}  // namespace gpux::test
