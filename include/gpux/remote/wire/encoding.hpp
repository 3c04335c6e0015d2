// How values lie on the wire. A type lists its fields once, for reading and writing alike.
//
//   an integer   little-endian, in its own width      a list, text or bytes   a 32-bit count, then the elements
//   a bool       one byte, 0 or 1                     an optional             a bool, then the value if it is true
//   an enum      one byte, at most `highest`          a variant               one byte for the type, then the value
//   an array     its elements                         a record                its size in 32 bits, then its fields
//
// A record can grow at its end: a reader skips the fields that it does not know, and leaves those that are missing at
// their defaults.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <gpux/remote/link/channel.hpp>

namespace gpux::detail::remote {

static_assert(sizeof(std::size_t) == 8 && sizeof(int) == 4, "the protocol gives these widths");

/// The most elements in a list.
inline constexpr std::size_t longest_list = std::size_t{1} << 20U;

/// Lists a record's fields. Specialise it for a type that cannot do that itself.
template <class Record>
struct Fields {
  static void of(Record& record, auto& list) { record.fields(list); }
};

/// The last enumerator that the protocol has. An enum that does not specialise it does not compile.
template <class Enum>
inline constexpr Enum highest = Enum::highest;

class Encoder {
 public:
  explicit Encoder(std::vector<std::byte>& bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }

 private:
  void append(const void* first, std::size_t size) {
    bytes_.insert(bytes_.end(), static_cast<const std::byte*>(first), static_cast<const std::byte*>(first) + size);
  }

  void write_count(std::size_t count) { write(static_cast<std::uint32_t>(count)); }

  template <class T>
  void write(const T& value) {
    if constexpr (std::integral<T>) {
      append(&value, sizeof value);
    } else if constexpr (std::is_enum_v<T>) {
      write(static_cast<std::uint8_t>(value));
    } else {
      const std::size_t start = bytes_.size();
      write_count(0);
      Fields<T>::of(const_cast<T&>(value), *this);
      const auto size = static_cast<std::uint32_t>(bytes_.size() - start - sizeof(std::uint32_t));
      std::memcpy(&bytes_[start], &size, sizeof size);
    }
  }

  void write(const Bytes& bytes) {
    write_count(bytes.size());
    append(bytes.data(), bytes.size());
  }

  void write(const std::string& text) { write(std::as_bytes(std::span(text))); }

  template <class T>
  void write(const std::vector<T>& list) {
    write_count(list.size());
    for (const T& element : list) write(element);
  }

  template <class T, std::size_t Size>
  void write(const std::array<T, Size>& array) {
    for (const T& element : array) write(element);
  }

  template <class T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }

  template <class... Types>
  void write(const std::variant<Types...>& value) {
    write(static_cast<std::uint8_t>(value.index()));
    std::visit([this](const auto& held) { this->write(held); }, value);
  }

  std::vector<std::byte>& bytes_;
};

/// Takes any bytes. A `Bytes` that it gives lies in them.
class Decoder {
 public:
  explicit Decoder(Bytes bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    ((rest_.empty() ? void() : read(values)), ...);
  }

  [[nodiscard]] bool is_sound() const { return is_sound_; }

 private:
  void require(bool condition) {
    if (condition) return;
    is_sound_ = false;
    rest_ = {};
  }

  /// Nothing, if there are not so many.
  Bytes take(std::size_t size) {
    require(size <= rest_.size());
    if (!is_sound_) return {};
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }

  template <std::integral T>
  T number() {
    T value = 0;
    if (const Bytes bytes = take(sizeof value); !bytes.empty()) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  std::uint8_t byte_up_to(std::size_t most) {
    const auto value = number<std::uint8_t>();
    require(value <= most);
    return is_sound_ ? value : std::uint8_t{0};
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::integral<T>) {
      value = number<T>();
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(byte_up_to(static_cast<std::size_t>(highest<T>)));
    } else {
      Decoder inner(take(number<std::uint32_t>()));
      Fields<T>::of(value, inner);
      require(inner.is_sound());
    }
  }

  void read(bool& value) { value = byte_up_to(1) != 0; }
  void read(Bytes& bytes) { bytes = take(number<std::uint32_t>()); }

  void read(std::string& text) {
    const Bytes bytes = take(number<std::uint32_t>());
    text = std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }

  template <class T>
  void read(std::vector<T>& list) {
    const auto count = number<std::uint32_t>();
    require(count <= longest_list);
    while (is_sound_ && list.size() < count) read(list.emplace_back());
  }

  template <class T, std::size_t Size>
  void read(std::array<T, Size>& array) {
    for (T& element : array) read(element);
  }

  template <class T>
  void read(std::optional<T>& value) {
    value.reset();
    // To clang, a nested struct with default members may seem to have no default constructor.
    if (byte_up_to(1) != 0) read(value.emplace(T{}));
  }

  template <class... Types>
  void read(std::variant<Types...>& value) {
    const std::size_t wanted = byte_up_to(sizeof...(Types) - 1);
    std::size_t index = 0;
    ((index++ == wanted ? read(value.template emplace<Types>()) : void()), ...);
  }

  Bytes rest_;
  bool is_sound_ = true;
};

}  // namespace gpux::detail::remote
