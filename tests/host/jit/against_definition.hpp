// Draws sources for a probe, and compares its results with those of the instruction's definition.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include <gpux/host/ops/lane_function.hpp>

#include "domain.hpp"
#include "probe.hpp"
#include "text.hpp"

namespace gpux::test {

using difftest::Domain;
using difftest::Random;
using ops::Bits;

enum class Values : std::uint8_t { edge, awkward, ordinary };

inline Bits draw(ptx::Type type, Values values, Random& random) {
  const bool may_count = type == ptx::Type::u32 && random.percent(40);
  const Domain domain = may_count ? Domain::count : difftest::domain_named(ptx::name_of(type).substr(1));
  const auto value = [&] {
    if (values == Values::edge) return edge_value(domain, random.below(difftest::edge_count));
    return values == Values::awkward ? awkward_value(domain, random) : ordinary_value(domain, random);
  };
  return value() & ops::low_bits(ptx::bits_of(type));
}

inline Rows draw_sources(const Probe& probe, Values values, Random& random) {
  Rows rows(probe.sources.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const ProbeSource& source = probe.sources[i];
    if (source.shape == ProbeSource::Shape::vector) {
      for (Bits& lane : rows[i]) lane = draw(probe.source_types[i], values, random);
    } else {
      rows[i].fill(source.shape == ProbeSource::Shape::scalar ? draw(probe.source_types[i], values, random)
                                                              : source.bits);
    }
  }
  return rows;
}

inline Rows defined_results(const Probe& probe, const Rows& in) {
  const ops::LaneFunction function = ops::lane_function(probe.instruction);
  Rows rows(probe.result_types.size());
  std::array<Bits, 8> sources{};
  std::array<Bits, 4> results{};
  for (unsigned lane = 0; lane < ops::warp_size; ++lane) {
    for (std::size_t i = 0; i < in.size(); ++i) sources.at(i) = in[i][lane];
    if (lane == 0 || probe.lanes() != 0) function(probe.instruction, sources.data(), results.data());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i][lane] = results.at(i) & ops::low_bits(ptx::bits_of(probe.result_types[i]));
    }
  }
  return rows;
}

inline Rows only_lane(Rows rows, unsigned lane) {
  for (ops::Row& row : rows) row.fill(Bits{row[lane]});
  return rows;
}

inline std::string describe(const Probe& probe, const Rows& in, unsigned lane) {
  std::string text = probe.text + (probe.flushes ? ", flushing, of" : " of");
  for (std::size_t i = 0; i < in.size(); ++i) {
    constexpr std::array shapes{" vector ", " scalar ", " constant ", " folded "};
    text += shapes.at(static_cast<std::size_t>(probe.sources[i].shape)) +
            difftest::hexadecimal(in[i][lane], ptx::bits_of(probe.source_types[i]));
  }
  return text;
}

/// Empty if there is none. One odd lane hides the rest behind the definition, so those are then tried apart.
inline std::string difference(const Probe& probe, void* function, const Rows& in, const Rows& expected,
                              bool may_split) {
  const Probe::Outcome outcome = probe.run(function, in, expected);
  for (unsigned lane = 0; lane < ops::warp_size; ++lane) {
    if (outcome.used_definition && may_split) {
      std::string text = difference(probe, function, only_lane(in, lane), only_lane(expected, lane), false);
      if (!text.empty()) return text;
    }
    for (std::size_t i = 0; i < expected.size(); ++i) {
      Bits got = outcome.results[i][lane];
      if (probe.loose_nan && ops::f32.is_nan(got)) got = ops::f32.canonical_nan();
      if (got == expected[i][lane]) continue;
      return difftest::join(describe(probe, in, lane), " gives ", difftest::hexadecimal(got, 64), ", not ",
                            difftest::hexadecimal(expected[i][lane], 64));
    }
  }
  return {};
}

inline void vary_shapes(Probe& probe, Random& random) {
  using enum ProbeSource::Shape;
  const bool may_vary = random.percent(65);
  for (std::size_t i = 0; i < probe.sources.size(); ++i) {
    if (probe.sources[i].shape == constant) continue;
    const ProbeSource::Shape shape =
        may_vary && random.percent(55) ? vector : random.one_of({scalar, scalar, constant, folded});
    probe.sources[i] = {shape, draw(probe.source_types[i], random.one_of({Values::edge, Values::awkward}), random)};
  }
}

}  // namespace gpux::test
