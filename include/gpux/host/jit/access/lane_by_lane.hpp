// Accesses whose lanes each have an address of their own. All but gathers are shared functions, as they are long.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include <gpux/core/message.hpp>
#include <gpux/host/interpreter/general/memory.hpp>
#include <gpux/host/jit/steps/emitter.hpp>

namespace gpux::detail::host::jit {

/// What an access moves for each lane.
struct Payload {
  Payload(ir::Type of_element, unsigned elements) : element(of_element), count(elements) {}
  explicit Payload(const Step& step)
      : Payload(ir::integer(interpreter::general::access_size(step) / step.count * 8), step.count) {}

  [[nodiscard]] std::string name() const { return concat(element.text(), 'x', count); }

  ir::Type element;
  unsigned count;
  unsigned size = element.bytes() * count;
  unsigned alignment = size;  ///< That the compiled code wants.
};

inline Value is_multiple(const Value& value, unsigned power_of_two) {
  const bool is_known = value.zeros >= std::countr_zero(power_of_two);
  return is_known ? value.builder->constant(ir::i1, 1) : equal(value & (power_of_two - 1), 0);
}

/// The host address of lane `i` is `base + offsets[i] × unit`. Idle lanes, too, may be read.
struct Places {
  Value base;
  Value offsets;
  unsigned unit = 1;
  Value is_moved{};  ///< Whether the kernel's addresses of them are other than the host's, where that is known.
};

/// Vectors in the workspace, for shared functions and for the code of one lane. Row 0 is for addresses.
class Rows {
 public:
  explicit Rows(const Value& address) : address_(address) {}
  static Rows in_scratch(Emitter& e, unsigned count) {
    return Rows(e.field(e.translation.scratch(count * result_bytes)));
  }

  [[nodiscard]] const Value& address() const { return address_; }

  void set_row(std::size_t row, const Value& value) const { store(splat(value, warp_size), place_of(row)); }
  [[nodiscard]] Value row(std::size_t row, ir::Type element) const {
    return load(element.times(warp_size), place_of(row));
  }

  /// From row 1 on.
  void put(const ir::Values& values) const {
    for (std::size_t i = 0; i < values.size(); ++i) set_row(1 + i, values[i]);
  }
  [[nodiscard]] ir::Values get(ir::Type element, unsigned count) const {
    ir::Values values;
    for (unsigned i = 0; i < count; ++i) values.push_back(row(1 + i, element));
    return values;
  }

  [[nodiscard]] Value at(std::size_t row, ir::Type element, const Value& lane) const {
    return load(element, place_of(row, element, lane));
  }
  void set(std::size_t row, const Value& element, const Value& lane) const {
    store(element, place_of(row, element.type, lane));
  }

 private:
  [[nodiscard]] Value place_of(std::size_t row) const { return address_ + row * result_bytes; }
  [[nodiscard]] Value place_of(std::size_t row, ir::Type element, const Value& lane) const {
    return address_ + resize(lane, ir::i64) * element.bytes() + row * result_bytes;
  }

  Value address_;
};

/// Writes what an access does with its rows, for the lanes in a mask.
struct LaneOperation {
  std::string name;
  std::function<void(const Places&, const Rows&, const Value& lanes)> write;
};

/// In ascending order. A short body is repeated for a full gang, as finding the next lane would cost as much.
inline void for_each_place(const Places& places, const Rows& rows, const Value& lanes, bool is_short,
                           const std::function<void(const Value& address, const Value& lane)>& body) {
  constexpr unsigned copies = 8;
  rows.set_row(0, places.offsets);
  const auto visit = [&](const Value& lane) {
    body(places.base + resize(rows.at(0, ir::i32, lane), ir::i64, true) * places.unit, lane);
  };
  const auto visit_all = [&] {
    ir::for_each_bit(lanes.like(0x0101'0101), [&](const Value& first) {
      for (unsigned i = 0; i < copies; ++i) visit(resize(first, ir::i64) + i);
    });
    return ir::Values{};
  };
  const auto visit_some = [&] { return ir::for_each_bit(lanes, visit), ir::Values{}; };
  is_short ? ir::choose(equal(lanes, all_lanes), Odds::even, visit_all, visit_some) : visit_some();
}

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

/// Fewer are quicker to load one by one.
inline constexpr unsigned few_lanes = 12;

inline LaneOperation gathering(const Payload& payload) {
  return {"gather." + payload.name(), [payload](const Places& places, const Rows& rows, const Value& lanes) {
            const auto one_by_one = [&] {
              for_each_place(places, rows, lanes, false, [&](const Value& address, const Value& lane) {
                for (unsigned i = 0; i < payload.count; ++i)
                  rows.set(1 + i, load(payload.element, address + Bits{i} * payload.element.bytes()), lane);
              });
              return ir::Values{};
            };
            ir::choose(less(intrinsic("ctpop", {lanes}), lanes.like(few_lanes)), Odds::even, one_by_one,
                       [&] { return rows.put(gather(places, payload)), ir::Values{}; });
          }};
}

/// The highest lane comes last, and so wins. A lane's elements lie `spacing` bytes apart.
inline LaneOperation scattering(const Payload& payload, unsigned spacing) {
  return {concat("scatter.", payload.name(), '.', spacing),
          [=](const Places& places, const Rows& rows, const Value& lanes) {
            for_each_place(places, rows, lanes, true, [&](const Value& address, const Value& lane) {
              for (unsigned i = 0; i < payload.count; ++i)
                store(rows.at(1 + i, payload.element, lane), address + Bits{i} * spacing);
            });
          }};
}

/// At places that are known to be allowed.
inline void scatter(Emitter& e, const Places& places, const ir::Values& values, unsigned spacing) {
  const Payload payload(values[0].type.scalar(), static_cast<unsigned>(values.size()));
  const Rows rows = Rows::in_scratch(e, 1 + payload.count);
  rows.set_row(0, places.offsets * places.unit);
  rows.put(values);
  const LaneOperation operation = scattering(payload, spacing);
  ir::call_shared(operation.name, ir::nothing, {places.base, rows.address(), e.mask()},
                  [&](const ir::Values& parameters) {
                    const Rows given(parameters[1]);
                    operation.write({parameters[0], given.row(0, ir::i32)}, given, parameters[2]);
                    return Value{};
                  });
}

}  // namespace gpux::detail::host::jit
