// The relocations that LLVM leaves in position-independent code for x86-64 and AArch64.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <elf.h>

namespace gpux::detail::host::jit {

/// Stands beside the code for a symbol that may be far from it.
struct Stub {
  std::uint64_t address;
  std::array<std::uint32_t, 2> jump;  ///< Instructions that go to `address`.

  static Stub to(std::uint64_t address, std::uint16_t machine) {
    if (machine == EM_X86_64) return {address, {0xfff2'25ff, 0xcccc'ffff}};  // jmp *-14(%rip)
    return {address, {0x58ff'ffd0, 0xd61f'0200}};                            // ldr x16, .-8; br x16
  }
};

/// One place to mend. Each function tells whether its value fits.
struct Relocation {
  std::span<std::byte> place;  ///< Up to the end of its section.
  std::uint64_t symbol;        ///< Where it is, or where its stub's jump is.
  std::uint64_t slot;          ///< Where its address is stored.
  std::uint64_t addend;

  [[nodiscard]] bool apply(std::uint16_t machine, std::uint32_t type) const {
    return machine == EM_X86_64 ? apply_x86(type) : apply_aarch64(type);
  }

 private:
  [[nodiscard]] bool apply_x86(std::uint32_t type) const {
    switch (type) {
      case R_X86_64_64: return store(symbol + addend);
      case R_X86_64_PC32:
      case R_X86_64_PLT32: return set_signed(distance(symbol), 32);
      case R_X86_64_GOTPCREL:
      case R_X86_64_GOTPCRELX:
      case R_X86_64_REX_GOTPCRELX: return set_signed(distance(slot), 32);
      default: return false;
    }
  }

  [[nodiscard]] bool apply_aarch64(std::uint32_t type) const {
    switch (type) {
      case R_AARCH64_ABS64: return store(symbol + addend);
      case R_AARCH64_PREL32: return set_signed(distance(symbol), 32);
      case R_AARCH64_CALL26:
      case R_AARCH64_JUMP26: return set_signed(distance(symbol) >> 2, 26);
      case R_AARCH64_ADR_PREL_PG_HI21: return set_page(symbol);
      case R_AARCH64_ADR_GOT_PAGE: return set_page(slot);
      case R_AARCH64_LD64_GOT_LO12_NC: return set_page_offset(slot, 8);
      case R_AARCH64_ADD_ABS_LO12_NC:
      case R_AARCH64_LDST8_ABS_LO12_NC: return set_page_offset(symbol, 1);
      case R_AARCH64_LDST16_ABS_LO12_NC: return set_page_offset(symbol, 2);
      case R_AARCH64_LDST32_ABS_LO12_NC: return set_page_offset(symbol, 4);
      case R_AARCH64_LDST64_ABS_LO12_NC: return set_page_offset(symbol, 8);
      case R_AARCH64_LDST128_ABS_LO12_NC: return set_page_offset(symbol, 16);
      default: return false;
    }
  }

  [[nodiscard]] std::uint64_t here() const { return reinterpret_cast<std::uintptr_t>(place.data()); }
  [[nodiscard]] std::int64_t distance(std::uint64_t to) const {
    return static_cast<std::int64_t>(to + addend - here());
  }

  template <class T>
  [[nodiscard]] bool store(T value) const {
    if (place.size() < sizeof value) return false;
    std::memcpy(place.data(), &value, sizeof value);
    return true;
  }

  /// Replaces `bits` bits of a 32-bit word, from `first` on.
  [[nodiscard]] bool set_field(std::uint64_t value, unsigned first, unsigned bits) const {
    std::uint32_t word = 0;
    if (place.size() < sizeof word) return false;
    std::memcpy(&word, place.data(), sizeof word);
    const std::uint64_t mask = ((std::uint64_t{1} << bits) - 1) << first;
    return store(static_cast<std::uint32_t>((word & ~mask) | (value << first & mask)));
  }

  [[nodiscard]] bool set_signed(std::int64_t value, unsigned bits) const {
    const std::int64_t limit = std::int64_t{1} << (bits - 1);
    return value >= -limit && value < limit && set_field(static_cast<std::uint64_t>(value), 0, bits);
  }

  /// An image is far smaller than the reach of `adrp`.
  [[nodiscard]] bool set_page(std::uint64_t of) const {
    const std::uint64_t pages = ((of + addend) >> 12) - (here() >> 12);
    return set_field(pages, 29, 2) && set_field(pages >> 2, 5, 19);
  }

  [[nodiscard]] bool set_page_offset(std::uint64_t of, unsigned unit) const {
    const std::uint64_t offset = (of + addend) & 0xfff;
    return offset % unit == 0 && set_field(offset / unit, 10, 12);
  }
};

}  // namespace gpux::detail::host::jit
