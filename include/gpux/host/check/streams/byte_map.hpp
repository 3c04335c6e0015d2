// Remembers a value for each byte of some ranges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include <gpux/host/check/streams/access.hpp>

namespace gpux::detail::host::check::streams {

/// Ranges are never empty.
template <class Value>
class ByteMap {
 public:
  struct Hit {
    std::uint64_t address;
    Value value;
  };

  [[nodiscard]] bool empty() const { return pieces_.empty(); }

  void assign(Range range, Value value) {
    erase(range);
    pieces_.emplace(range.begin, Piece{range.end, std::move(value)});
  }

  void erase(Range range) {
    split_at(range.begin);
    split_at(range.end);
    pieces_.erase(pieces_.lower_bound(range.begin), pieces_.lower_bound(range.end));
  }

  /// The lowest byte of `range` whose value is wanted.
  template <class Predicate>
  [[nodiscard]] std::optional<Hit> find(Range range, Predicate is_wanted) const {
    auto piece = pieces_.upper_bound(range.begin);
    if (piece != pieces_.begin() && std::prev(piece)->second.end > range.begin) --piece;
    for (; piece != pieces_.end() && piece->first < range.end; ++piece) {
      if (is_wanted(piece->second.value)) return Hit{std::max(piece->first, range.begin), piece->second.value};
    }
    return std::nullopt;
  }

 private:
  struct Piece {
    std::uint64_t end;
    Value value;
  };

  void split_at(std::uint64_t address) {
    const auto above = pieces_.lower_bound(address);
    if (above == pieces_.begin()) return;
    Piece& below = std::prev(above)->second;
    if (below.end <= address) return;
    pieces_.emplace_hint(above, address, below);
    below.end = address;
  }

  std::map<std::uint64_t, Piece> pieces_;
};

}  // namespace gpux::detail::host::check::streams
