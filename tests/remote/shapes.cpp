// The width and order of each field on the wire. Many come from the library's own types, where a change is easy to
// make.
#include <array>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/core/read_file.hpp>
#include <gpux/host.hpp>
#include <gpux/remote/server/session.hpp>

namespace gpux::detail::remote {
namespace {

/// Writes the types that an `Encoder` would write the values of.
class Shape {
 public:
  void operator()(const auto&... values) { (add(values), ...); }

  std::string text;

 private:
  template <class T>
  void add(const T& value) {
    if constexpr (std::same_as<T, bool>) {
      text += " bool";
    } else if constexpr (std::integral<T>) {
      text += concat(std::is_signed_v<T> ? " i" : " u", 8 * sizeof(T));
    } else if constexpr (std::is_enum_v<T>) {
      text += " enum";
    } else {
      text += " {";
      Fields<T>::of(const_cast<T&>(value), *this);
      text += " }";
    }
  }

  void add(const Bytes&) { text += " bytes"; }
  void add(const std::string&) { text += " text"; }

  template <class T>
  void add(const std::vector<T>&) {
    text += " list";
    add(T{});
  }

  template <class T, std::size_t Size>
  void add(const std::array<T, Size>& array) {
    for (const T& element : array) add(element);
  }

  template <class T>
  void add(const std::optional<T>&) {
    text += " optional";
    add(T{});
  }

  template <class... Types>
  void add(const std::variant<Types...>&) {
    text += " (";
    (add(Types{}), ...);
    text += " )";
  }
};

template <class Message>
std::string line_of() {
  Shape shape;
  shape(Message{});
  if constexpr (requires { typename Message::Reply; }) {
    shape.text += " gives";
    shape(typename Message::Reply{});
  }
  return concat(Message::kind, shape.text, '\n');
}

template <class... Messages>
std::string lines_of(server::List<Messages...>) {
  return concat(line_of<Messages>()...);
}

TEST_CASE("messages keep their fields, so new ones go at the end of a record") {
  using News = server::List<message::Answer<bool>, message::Reached, message::Downloaded, message::Printed,
                            message::Failed, message::Farewell>;
  const std::string all =
      lines_of(server::Questions{}) + lines_of(server::Notes{}) + lines_of(server::Works{}) + lines_of(News{});
  CHECK(all == read_file("tests/remote/shapes.txt").value());
}

}  // namespace
}  // namespace gpux::detail::remote
