// BLAKE2b with 256 bits of output (RFC 7693), which names and checks the cache's entries.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace gpux::detail::cache {

static_assert(std::endian::native == std::endian::little, "as CUDA requires of a host");

struct Digest {
  std::array<char, 32> bytes{};

  [[nodiscard]] std::string_view view() const { return {bytes.data(), bytes.size()}; }

  [[nodiscard]] std::string hex() const {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const char byte : bytes) {
      text += digits[static_cast<unsigned char>(byte) / 16U];
      text += digits[static_cast<unsigned char>(byte) % 16U];
    }
    return text;
  }

  bool operator==(const Digest&) const = default;
};

class Hasher {
 public:
  Hasher() { state_[0] ^= 0x01010000U | sizeof(Digest); }

  Hasher& update(std::string_view bytes) {
    while (!bytes.empty()) {
      // A full block waits for more input, because the last one is compressed differently.
      if (filled_ == sizeof block_) {
        compress(false);
        block_ = {};
        filled_ = 0;
      }
      const std::size_t taken = std::min(bytes.size(), sizeof block_ - filled_);
      std::memcpy(reinterpret_cast<char*>(block_.data()) + filled_, bytes.data(), taken);
      filled_ += taken;
      length_ += taken;
      bytes.remove_prefix(taken);
    }
    return *this;
  }

  /// Of the input so far.
  [[nodiscard]] Digest digest() const {
    Hasher last = *this;
    last.compress(true);
    Digest result;
    std::memcpy(result.bytes.data(), last.state_.data(), result.bytes.size());
    return result;
  }

 private:
  using Word = std::uint64_t;

  static constexpr std::array<Word, 8> initial{0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                               0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                               0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};

  /// The order in which each round takes the block's words, a hexadecimal digit each.
  static constexpr std::array<Word, 12> schedule{0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194,
                                                 0x7931dcbe265a40f8, 0x905724afe1bc683d, 0x2c6a0b834d75fe19,
                                                 0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5,
                                                 0xa2847615fb9e3cd0, 0x0123456789abcdef, 0xea489fd61c02b753};

  /// Calls nothing, so that it keeps some speed in a build without optimisation.
  static void mix(Word& a, Word& b, Word& c, Word& d, const Word* block, Word pair) {
    a += b + block[(pair >> 4U) & 15U];
    d ^= a;
    d = (d >> 32U) | (d << 32U);
    c += d;
    b ^= c;
    b = (b >> 24U) | (b << 40U);
    a += b + block[pair & 15U];
    d ^= a;
    d = (d >> 16U) | (d << 48U);
    c += d;
    b ^= c;
    b = (b >> 63U) | (b << 1U);
  }

  [[gnu::flatten]] void compress(bool is_last) {
    std::array<Word, 16> work{};
    Word* const v = work.data();
    const Word* const block = block_.data();
    std::memcpy(v, state_.data(), sizeof state_);
    std::memcpy(v + 8, initial.data(), sizeof initial);
    v[12] ^= length_;
    if (is_last) v[14] = ~v[14];
    for (const Word order : schedule) {
      mix(v[0], v[4], v[8], v[12], block, order >> 56U);
      mix(v[1], v[5], v[9], v[13], block, order >> 48U);
      mix(v[2], v[6], v[10], v[14], block, order >> 40U);
      mix(v[3], v[7], v[11], v[15], block, order >> 32U);
      mix(v[0], v[5], v[10], v[15], block, order >> 24U);
      mix(v[1], v[6], v[11], v[12], block, order >> 16U);
      mix(v[2], v[7], v[8], v[13], block, order >> 8U);
      mix(v[3], v[4], v[9], v[14], block, order);
    }
    for (std::size_t i = 0; i < state_.size(); ++i) state_[i] ^= v[i] ^ v[i + 8];
  }

  std::array<Word, 8> state_ = initial;
  std::array<Word, 16> block_{};
  std::size_t filled_ = 0;
  Word length_ = 0;
};

inline Digest digest_of(std::string_view bytes) { return Hasher().update(bytes).digest(); }

}  // namespace gpux::detail::cache
