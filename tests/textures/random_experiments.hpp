// Draws experiments that dwell on edges: texel boundaries, huge and special numbers, and sums that cancel.
//
// A recording depends on every draw. So no expression has two, whose order compilers may choose, and floats are made
// only by arithmetic that is exact.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>

#include "textures/experiment.hpp"

namespace gpux::test {

class ExperimentMaker {
 public:
  using Geometry = detail::Geometry;

  explicit ExperimentMaker(unsigned seed) : random_(seed) {}

  std::uint32_t bits() { return static_cast<std::uint32_t>(random_()); }
  std::uint32_t below(std::size_t count) { return static_cast<std::uint32_t>(bits() % count); }
  bool one_in(unsigned count) { return below(count) == 0; }

  template <class T, std::size_t Count>
  T one_of(const std::array<T, Count>& choices) {
    return choices[below(Count)];
  }

  TexelFormat format() { return {static_cast<ChannelType>(below(8)), one_of(std::array{1, 2, 4, 4})}; }

  /// Small, with random texels.
  Experiment with(Geometry geometry, TexelFormat texel) {
    detail::TexelLayout layout{geometry, texel, {1 + below(16), 1 + below(9), 1 + below(5)}};
    const detail::TexelCounts largest = facts_of(geometry).largest;
    for (std::size_t i = 0; i < largest.size(); ++i) layout.size[i] = std::min(layout.size[i], largest[i]);
    if (layout.is_cubemap())
      layout.size = {layout.size[0], layout.size[0], geometry == Geometry::cube ? 6 : 6 * layout.size[2]};
    return with(layout);
  }

  Experiment with(const detail::TexelLayout& layout) {
    Experiment experiment{.layout = layout, .texels = std::vector<std::byte>(layout.bytes())};
    const unsigned size = detail::bytes_of(layout.format.type);
    const unsigned spread = one_of(std::array{3U, 12U, 0U});
    for (std::size_t at = 0; at < experiment.texels.size(); at += size) {
      const std::uint32_t value = channel(layout.format.type, spread);
      std::memcpy(&experiment.texels[at], &value, size);
    }
    return experiment;
  }

  /// Any that can be made for the format.
  TextureOptions options(TexelFormat texel, Filter filter) {
    const bool may_normalize = !detail::is_float(texel.type) && detail::bytes_of(texel.type) < 4;
    TextureOptions chosen{.filter = detail::is_float(texel.type) || may_normalize ? filter : Filter::point,
                          .normalized_coordinates = !one_in(3)};
    chosen.normalized_reads = may_normalize && (chosen.filter == Filter::linear || one_in(2));
    const auto mode = [&] { return static_cast<AddressMode>(below(chosen.normalized_coordinates ? 4 : 2)); };
    chosen.address = {mode(), mode(), mode()};
    const double unit = detail::is_float(texel.type) || chosen.normalized_reads ? 0x1p-20 : 0x1p-10;
    for (double& value : chosen.border) value = (static_cast<int>(below(5U << 19U)) - (5 << 18)) * unit;
    return chosen;
  }

  /// Float coordinates or indices, a layer, offsets and a level of detail.
  void add_fetches(Experiment& experiment, bool by_index, int count) {
    const detail::TexelLayout& layout = experiment.layout;
    for (int i = 0; i < count; ++i) {
      Experiment::Operands operands{index(layout.size[2] / (layout.is_cubemap() ? 6 : 1))};
      const std::array<std::uint32_t, 3> towards = direction();
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const std::uint32_t size = layout.size[axis];
        operands[1 + axis] = by_index ? index(size) : coordinate(size, experiment.options.normalized_coordinates);
        if (layout.is_cubemap()) operands[1 + axis] = towards[axis];
        operands[4 + axis] = below(16) - 8;
      }
      operands[7] = by_index ? below(5) / 4 : coordinate(4, false);
      experiment.operands.push_back(operands);
    }
  }

  /// `unit` is what x steps by, and `count_x` how many such steps a row has.
  void add_accesses(Experiment& experiment, std::uint32_t unit, std::uint32_t count_x, int count) {
    const detail::TexelCounts size = experiment.layout.size;
    const auto value = [&] { return one_in(2) ? channel(ChannelType::f32, 0) : below(600) - 300; };
    for (int i = 0; i < count; ++i) {
      experiment.operands.push_back(
          {index(size[2]), index(count_x) * unit, index(size[1]), index(size[2]), value(), value(), value(), value()});
    }
  }

 private:
  static std::uint32_t bits_of(double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

  std::uint32_t special() {
    const std::uint32_t sign = bits() & 0x8000'0000;
    return sign |
           one_of(std::to_array<std::uint32_t>({0, 1, 0x7F'FFFF, 0x80'0000, 0x3300'0000, 0x3F80'0000, 0x4F00'0000,
                                                0x7F7F'FFFF, 0x7F80'0000, 0x7F80'0001, 0x7FC0'0000}));
  }

  /// A float's exponent is within `spread` of that of 1; or if that is 0, it is any number and often a special one.
  std::uint32_t channel(ChannelType type, unsigned spread) {
    const std::uint32_t any = bits();
    if (spread == 0 && one_in(3)) {
      const std::uint32_t top = 1U << ((8 * detail::bytes_of(type)) - 1);
      if (type == ChannelType::f32) return special();
      return (any & top) | one_of(std::array{0U, 1U, top - 1, 0x7C00 % top, 0x7BFF % top});
    }
    if (spread == 0 || !detail::is_float(type)) return any;
    const std::uint32_t exponent = below(std::size_t{2} * spread) - spread;
    return type == ChannelType::f16 ? (any & 0x83FF) | ((15 + exponent) << 10U)
                                    : (any & 0x807F'FFFF) | ((127 + exponent) << 23U);
  }

  std::uint32_t index(std::uint32_t size) {
    if (one_in(16)) return one_in(2) ? bits() : 1U << below(32);
    return one_in(4) ? below(size + 6) - 3 : below(size + (size == 0 ? 1 : 0));
  }

  std::uint32_t coordinate(std::uint32_t size, bool is_normalized) {
    if (one_in(24)) return special();
    if (one_in(24)) return channel(ChannelType::f32, 36);
    const std::int64_t reach = one_in(2) ? 0 : std::int64_t{size} + 2;
    const std::int64_t texel = below(static_cast<std::size_t>(size + (2 * reach))) - reach;
    const std::int64_t fraction = one_in(4) ? below(2) * 256 : below(512);
    const std::int64_t units = (((texel * 512) + fraction) << 20U) / (is_normalized ? size : 1);
    const std::uint32_t near = bits_of(static_cast<double>(units) * 0x1p-29);
    return near == 0 ? 0 : near + below(5) - 2;
  }

  /// Its largest part is a power of two, whose reciprocal the GPU has exactly.
  std::array<std::uint32_t, 3> direction() {
    const double scale = one_of(std::array{1.0, 0x1p-30, 0x1p+12});
    std::array<std::uint32_t, 3> parts{};
    for (std::uint32_t& part : parts) {
      const int steps = one_in(4) ? 2 : 1 << 22;
      part = bits_of((static_cast<int>(below((2 * static_cast<std::size_t>(steps)) + 1)) - steps) * scale / steps);
    }
    const std::uint32_t axis = below(3);
    parts[axis] = bits_of(one_in(2) ? scale : -scale);
    if (one_in(16)) parts[(axis + 1) % 3] = one_of(std::array{0x7FC0'0000U, 0x7F80'0000U, 0xFF7F'FFFFU, 1U});
    return parts;
  }

  std::mt19937 random_;
};

}  // namespace gpux::test
