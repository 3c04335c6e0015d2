// Moves the values of a load or a store whose addresses follow a rule, once they are known to be allowed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <gpux/host/jit/access/lane_by_lane.hpp>
#include <gpux/host/jit/access/spread.hpp>
#include <gpux/host/jit/steps/emitter.hpp>

namespace gpux::detail::host::jit {

inline bool has_whole_chunks(const Spread& spread, unsigned lanes) {
  for (const Spread::Stride& stride : spread.strides) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      if (stride.steps[lane] != stride.steps[lane - lane % lanes]) return false;
    }
  }
  return true;
}

/// How many lanes to serve from each stretch of memory, if loading stretches and shuffling them beats a gather.
inline std::optional<unsigned> lanes_to_load_together(const Spread& spread, const Payload& payload) {
  std::optional<unsigned> best;
  Bits least_cost = Bits{16} * payload.count * std::max(payload.element.bytes() / 4, 1U) + 1;
  for (unsigned lanes = warp_size; lanes >= 4; lanes /= 2) {
    if (!has_whole_chunks(spread, lanes)) continue;
    std::set<std::pair<Bits, unsigned>> starts;
    Bits cost = 0;
    for (unsigned first = 0; first < warp_size; first += lanes) {
      const auto [lowest, highest] = range_of(std::span(spread.offsets).subspan(first, lanes));
      if (starts.emplace(lowest, spread.strides.empty() ? 0 : first).second)
        cost += (highest - lowest + payload.size + 31) / 32;
    }
    if (cost < least_cost) best = lanes;
    least_cost = std::min(least_cost, cost);
  }
  return best;
}

inline ir::Values load_chunks(const Value& anchor, const Spread& spread, const Payload& payload, unsigned lanes) {
  const unsigned bytes = payload.element.bytes();
  std::vector<ir::Values> chunks(payload.count);
  for (unsigned first = 0; first < warp_size; first += lanes) {
    const auto [lowest, highest] = range_of(std::span(spread.offsets).subspan(first, lanes));
    const Value address = anchor + spread.strided(first) + lowest;
    const Value stretch =
        load(payload.element.times(static_cast<unsigned>(highest - lowest) / bytes + payload.count), address);
    for (unsigned i = 0; i < payload.count; ++i) {
      std::vector<Bits> picks;
      for (unsigned lane = first; lane < first + lanes; ++lane)
        picks.push_back((spread.offsets[lane] - lowest) / bytes + i);
      chunks[i].push_back(lowest == highest ? splat(load(payload.element, address + Bits{i} * bytes), lanes)
                                            : permute(stretch, picks));
    }
  }
  ir::Values values;
  for (const ir::Values& parts : chunks) values.push_back(ir::concatenate(parts));
  return values;
}

inline ir::Values load_one_by_one(const Value& anchor, const Spread& spread, const Payload& payload) {
  constexpr unsigned lanes = 8;
  ir::Values values;
  for (unsigned i = 0; i < payload.count; ++i) {
    ir::Values parts(warp_size / lanes, anchor.builder->undefined(payload.element.times(lanes)));
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      const Value address = anchor + spread.strided(lane) + (spread.offsets[lane] + Bits{i} * payload.element.bytes());
      parts[lane / lanes] = insert(parts[lane / lanes], load(payload.element, address), lane % lanes);
    }
    values.push_back(ir::concatenate(parts));
  }
  return values;
}

/// `anchor` is the host address of the spread's. The values are scalars if the spread is uniform.
inline ir::Values load_spread(const Emitter& e, const Value& anchor, const Spread& spread, const Payload& payload) {
  if (spread.is_uniform()) {
    ir::Values values;
    for (unsigned i = 0; i < payload.count; ++i)
      values.push_back(load(payload.element, anchor + Bits{i} * payload.element.bytes()));
    return values;
  }
  if (const auto lanes = lanes_to_load_together(spread, payload)) return load_chunks(anchor, spread, payload, *lanes);
  // That is quicker than AVX2's gather, but much more to compile.
  if (!e.loops.empty() && !e.translation.target.has_avx512) return load_one_by_one(anchor, spread, payload);
  return gather({anchor, spread.distances()}, payload);
}

/// The longest runs of lanes whose addresses are consecutive.
inline std::optional<unsigned> lanes_to_store_together(const Spread& spread, const Payload& payload) {
  for (unsigned lanes = warp_size; lanes >= 4; lanes /= 2) {
    const Pattern consecutive = pattern_of(
        [&](unsigned lane) { return spread.offsets[lane - lane % lanes] + Bits{lane % lanes} * payload.size; });
    if (has_whole_chunks(spread, lanes) && spread.offsets == consecutive) return lanes;
  }
  return std::nullopt;
}

/// Whether another thread of the host can write beside a store, which then must not touch the bytes of idle lanes.
enum class Sharing : std::uint8_t { own, shared };

inline void store_chunks(Emitter& e, const Value& anchor, const Spread& spread, const ir::Values& values,
                         unsigned lanes, Sharing sharing) {
  ir::Values vectors;
  for (const Value& value : values) vectors.push_back(splat(value, warp_size));
  const Value all = ir::concatenate(vectors);
  const auto count = static_cast<unsigned>(values.size());
  const auto store_all = [&](const std::optional<Value>& running) {
    for (unsigned first = 0; first < warp_size; first += lanes) {
      std::vector<Bits> picks;
      std::vector<Bits> owners;
      for (unsigned i = 0; i < lanes * count; ++i) {
        owners.push_back(first + i / count);
        picks.push_back(Bits{i % count} * warp_size + owners.back());
      }
      const Value address = anchor + spread.strided(first) + spread.offsets[first];
      const Value chunk = permute(all, picks);
      if (running && sharing == Sharing::shared) {
        store_where(permute(*running, owners), chunk, address);
      } else {
        store(running ? select(permute(*running, owners), chunk, load(chunk.type, address)) : chunk, address);
      }
    }
    return ir::Values{};
  };
  const auto store_running = [&] {
    // Where the processor cannot mask such small elements, LLVM would write a branch for each.
    const unsigned bytes = all.type.scalar().bytes();
    if (sharing == Sharing::own || bytes >= 4 || e.translation.target.has_avx512) return store_all(e.running());
    scatter(e, {anchor, spread.distances()}, values, bytes);
    return ir::Values{};
  };
  if (sharing == Sharing::own && !e.mask().is(all_lanes)) {
    store_running();
  } else {
    ir::choose(equal(e.mask(), all_lanes), Odds::mostly, [&] { return store_all(std::nullopt); }, store_running);
  }
}

inline void store_spread(Emitter& e, const Value& anchor, const Spread& spread, const Payload& payload,
                         const ir::Values& values, Sharing sharing) {
  if (spread.is_uniform()) {
    const Value last = intrinsic("ctlz", {e.mask()}, {e.constant(ir::i1, 1)}) ^ (warp_size - 1);
    for (unsigned i = 0; i < payload.count; ++i)
      store(values[i].is_vector() ? extract(values[i], last) : values[i], anchor + Bits{i} * payload.element.bytes());
  } else if (const auto lanes = lanes_to_store_together(spread, payload)) {
    store_chunks(e, anchor, spread, values, *lanes, sharing);
  } else {
    scatter(e, {anchor, spread.distances()}, values, payload.element.bytes());
  }
}

}  // namespace gpux::detail::host::jit
