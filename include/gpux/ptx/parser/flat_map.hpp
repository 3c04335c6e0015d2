// The parser's hash table. It serves every operand, for which std::unordered_map is too slow.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

namespace gpux::detail::ptx {

/// Keys are numbers or names, and stay once they are in. Adding one moves the values.
template <class Key, class Value>
class FlatMap {
 public:
  /// Null if `key` is not there.
  [[nodiscard]] const Value* find(Key key) const {
    if (slots_.empty()) return nullptr;
    const Slot& slot = slots_[position_of(key, hash_of(key))];
    return slot.hash != 0 ? &slot.value : nullptr;
  }

  /// The value of `key`, which is `initial` if the key is new.
  Value& find_or_add(Key key, const Value& initial = {}) {
    if (2 * size_ >= slots_.size()) grow();
    const std::uint32_t hash = hash_of(key);
    Slot& slot = slots_[position_of(key, hash)];
    if (slot.hash == 0) {
      slot = {key, hash, initial};
      ++size_;
    }
    return slot.value;
  }

 private:
  struct Slot {
    Key key{};
    std::uint32_t hash = 0;  ///< 0 in an empty slot.
    Value value{};
  };

  /// Multiplies by the golden ratio, which spreads neighbouring keys over the high bits, and loses none of 31 bits.
  static std::uint32_t hash_of(std::uint32_t number) { return (2 * number + 1) * 0x9E37'79B9U; }

  static std::uint32_t hash_of(std::string_view name) {
    std::uint64_t bits = 0;
    for (std::uint32_t four = 0; name.size() >= sizeof four; name.remove_prefix(sizeof four)) {
      std::memcpy(&four, name.data(), sizeof four);
      bits = (bits + four) * 0x9E37'79B9'7F4A'7C15;
    }
    std::uint32_t tail = 0;
    for (const char letter : name) tail = tail << 8U | static_cast<unsigned char>(letter);
    return hash_of(static_cast<std::uint32_t>(bits >> 32U) + tail);
  }

  /// Of keys with equal hashes. That settles it for names of up to three letters, as most registers' stems are.
  static bool are_equal(std::string_view a, std::string_view b) {
    return a.size() == b.size() && (a.size() <= 3 || a == b);
  }
  static bool are_equal(std::uint32_t a, std::uint32_t b) { return a == b; }

  /// Of the slot that has `key`, or else of the empty one where it belongs.
  [[nodiscard]] std::size_t position_of(Key key, std::uint32_t hash) const {
    std::size_t position = std::uint64_t{hash} * slots_.size() >> 32U;
    while (slots_[position].hash != 0 && (slots_[position].hash != hash || !are_equal(slots_[position].key, key))) {
      position = (position + 1) & (slots_.size() - 1);
    }
    return position;
  }

  [[gnu::noinline]] void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 16 : 4 * slots_.size()))) {
      if (slot.hash != 0) slots_[position_of(slot.key, slot.hash)] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace gpux::detail::ptx
