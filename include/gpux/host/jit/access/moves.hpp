// Moves the values of a load or a store between registers and memory that is known to allow it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <gpux/host/interpreter/general/memory.hpp>
#include <gpux/host/jit/access/spread.hpp>
#include <gpux/host/jit/steps/emitter.hpp>

namespace gpux::detail::host::jit {

/// What an access moves for each lane.
struct Payload {
  explicit Payload(const Step& step)
      : size(interpreter::general::access_size(step)), count(step.count), element(ir::integer(size / count * 8)) {}

  unsigned size;  ///< In bytes, and also the alignment that the inline code wants.
  unsigned count;
  ir::Type element;
};

/// The host address of lane `i` is `base + offsets[i] × unit`. Idle lanes, too, may be read.
struct Places {
  Value base;
  Value offsets;
  unsigned unit = 1;
};

inline ir::Values gather(const Places& places, const Payload& payload) {
  ir::Values values;
  for (unsigned i = 0; i < payload.count; ++i) {
    const Value base = places.base + Bits{i} * payload.element.bytes();
    if (payload.element.bytes() >= 4) {
      values.push_back(gather(payload.element, base, places.offsets, places.unit));
      continue;
    }
    // No processor gathers less than a word, and the word around a byte is in the same page.
    const Value bytes = places.offsets * places.unit + resize(base & 3, ir::i32);
    const Value words = gather(ir::i32, base & ~Bits{3}, shift_right(bytes, bytes.like(2), true), 4);
    values.push_back(resize(words >> ((bytes & 3) << 3), payload.element));
  }
  return values;
}

/// Gives the code for one lane its elements of vectors, which wait in the workspace.
class Columns {
 public:
  Columns(Emitter& e, const ir::Values& values, unsigned results = 0)
      : values_(values),
        memory_(e.field(e.translation.scratch(static_cast<std::uint32_t>(values.size() + results) * result_bytes))) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].is_vector()) store(values[i], place_of(i));
    }
  }

  [[nodiscard]] Value at(std::size_t i, const Value& lane) const {
    return values_[i].is_vector() ? load(values_[i].type.scalar(), place_of(i, values_[i].type, lane)) : values_[i];
  }

  void set_result(const Value& element, const Value& lane) const { store(element, place_of(values_.size(), element.type, lane)); }
  [[nodiscard]] Value result(ir::Type element) const { return load(element.times(warp_size), place_of(values_.size())); }

 private:
  [[nodiscard]] Value place_of(std::size_t i) const { return memory_ + i * result_bytes; }
  [[nodiscard]] Value place_of(std::size_t i, ir::Type type, const Value& lane) const {
    return place_of(i) + resize(lane, ir::i64) * type.scalar().bytes();
  }

  ir::Values values_;
  Value memory_;
};

inline Value address_in(const Places& places, const Value& offset) {
  return places.base + resize(offset, ir::i64, true) * places.unit;
}

/// The highest lane comes last, and so wins.
inline void scatter(Emitter& e, const Places& places, ir::Values values, unsigned element_spacing) {
  const std::size_t count = values.size();
  values.push_back(places.offsets);
  const Columns columns(e, values);
  ir::for_each_bit(e.mask(), [&](const Value& lane) {
    const Value address = address_in(places, columns.at(count, lane));
    for (std::size_t i = 0; i < count; ++i) store(columns.at(i, lane), address + i * element_spacing);
  });
}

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
      if (starts.emplace(lowest, spread.strides.empty() ? 0 : first).second) cost += (highest - lowest + payload.size + 31) / 32;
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
    const Value stretch = load(payload.element.times(static_cast<unsigned>(highest - lowest) / bytes + payload.count), address);
    for (unsigned i = 0; i < payload.count; ++i) {
      std::vector<Bits> picks;
      for (unsigned lane = first; lane < first + lanes; ++lane) picks.push_back((spread.offsets[lane] - lowest) / bytes + i);
      chunks[i].push_back(lowest == highest ? splat(load(payload.element, address + Bits{i} * bytes), lanes) : permute(stretch, picks));
    }
  }
  ir::Values values;
  for (const ir::Values& parts : chunks) values.push_back(ir::concatenate(parts));
  return values;
}

/// `anchor` is the host address of the spread's. The values are scalars if the spread is uniform.
inline ir::Values load_spread(const Value& anchor, const Spread& spread, const Payload& payload) {
  if (spread.is_uniform()) {
    ir::Values values;
    for (unsigned i = 0; i < payload.count; ++i) values.push_back(load(payload.element, anchor + Bits{i} * payload.element.bytes()));
    return values;
  }
  if (const auto lanes = lanes_to_load_together(spread, payload)) return load_chunks(anchor, spread, payload, *lanes);
  return gather({anchor, spread.distances()}, payload);
}

/// The longest runs of lanes whose addresses are consecutive.
inline std::optional<unsigned> lanes_to_store_together(const Spread& spread, const Payload& payload) {
  for (unsigned lanes = warp_size; lanes >= 4; lanes /= 2) {
    const Pattern consecutive = pattern_of([&](unsigned lane) { return spread.offsets[lane - lane % lanes] + Bits{lane % lanes} * payload.size; });
    if (has_whole_chunks(spread, lanes) && spread.offsets == consecutive) return lanes;
  }
  return std::nullopt;
}

/// Whether another thread of the host can write beside a store, which then must not touch the bytes of idle lanes.
enum class Sharing : std::uint8_t { own, shared };

inline void store_chunks(Emitter& e, const Value& anchor, const Spread& spread, const ir::Values& values, unsigned lanes,
                         Sharing sharing) {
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
    if (sharing == Sharing::own || bytes >= 4 || e.translation.target.has_avx512) return store_all(e.conditions(e.mask()));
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
