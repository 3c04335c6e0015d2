// Transposes and interleaves small matrices in vector registers.
//
// LLVM takes a shuffle of many registers apart into single elements. Rounds that each interleave pairs of 16-byte
// pieces need one instruction for each piece and round, on any processor.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <gpux/host/jit/lanes/vectors.hpp>

namespace gpux::detail::host::jit::lanes {

inline constexpr unsigned piece_bytes = 16;

/// For each element of a sequence, its index in another. That must have the bits of its own index, in a fixed order.
using Places = std::vector<std::uint64_t>;

inline Places inverse(const Places& places) {
  Places origins(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) origins[places[i]] = i;
  return origins;
}

inline Values pieces_of(std::span<const Value> vectors) {
  Values pieces;
  for (const Value& vector : vectors) {
    const unsigned count = 8 * piece_bytes / width(vector);
    for (unsigned first = 0; first < vector.type.lanes; first += count) pieces.push_back(slice(vector, first, count));
  }
  return pieces;
}

/// Joins neighbouring pieces into vectors of `lanes`.
inline Values vectors_of(std::span<const Value> pieces, unsigned lanes) {
  const std::size_t count = lanes / pieces.front().type.lanes;
  Values vectors;
  for (std::size_t i = 0; i < pieces.size(); i += count) vectors.push_back(ir::concatenate(pieces.subspan(i, count)));
  return vectors;
}

/// Interleaves the pieces whose places differ in the bit `joined`, and parts the result by the bit `parted`.
inline void interleave(Values& pieces, Places& places, std::uint64_t joined, std::uint64_t parted) {
  const std::size_t count = pieces.front().type.lanes;
  const Places origins = inverse(places);
  const Places before = places;
  for (std::size_t first = 0; first < places.size(); first += count) {
    if ((before[first] & joined) != 0) continue;
    const std::size_t second = origins[before[first] | joined];
    const Value left = pieces[first / count];
    const Value right = pieces[second / count];
    for (const std::size_t to : {first, second}) {
      Places lanes;
      for (std::size_t i = 0; i < count; ++i) {
        if (((before[first + i] & parted) != 0) != (to == second)) continue;
        places[to + lanes.size()] = before[first + i];
        places[to + lanes.size() + 1] = before[second + i];
        lanes.insert(lanes.end(), {i, count + i});
      }
      pieces[to / count] = permute(left, right, lanes);
    }
  }
}

/// Moves each element of the pieces to its place.
inline Values arrange(Values pieces, Places places) {
  const std::size_t count = pieces.front().type.lanes;
  for (std::uint64_t bit = count / 2; bit != 0; bit /= 2) {
    if (inverse(places)[bit] < count) continue;
    std::size_t leaving = count / 2;
    while (places[leaving] < count) leaving /= 2;
    interleave(pieces, places, bit, places[leaving]);
  }
  const Places origins = inverse(places);
  const Places lanes(origins.begin(), origins.begin() + static_cast<std::ptrdiff_t>(count));
  Values arranged;
  for (std::size_t first = 0; first < origins.size(); first += count) {
    const Value& piece = pieces[origins[first] / count];
    arranged.push_back(std::ranges::is_sorted(lanes) ? piece : permute(piece, lanes));
  }
  return arranged;
}

}  // namespace gpux::detail::host::jit::lanes
