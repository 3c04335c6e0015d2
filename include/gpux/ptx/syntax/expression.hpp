// Evaluates constant expressions as ptxas does, and gives their values a type.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/ptx/limits.hpp>
#include <gpux/ptx/syntax/cursor.hpp>
#include <gpux/ptx/syntax/literal.hpp>
#include <gpux/ptx/type.hpp>

namespace gpux::detail::ptx {

constexpr std::uint64_t low_bits(std::uint64_t value, unsigned count) {
  return count >= 64 ? value : value & ((std::uint64_t{1} << count) - 1);
}

/// The bits of `constant` as a `type`, unless one is an integer and the other floating. A `0f` literal keeps its bits
/// even as an `.f64`, as on the GPU.
inline std::optional<std::uint64_t> bits_as(Type type, Constant constant) {
  if (constant.is_integer()) {
    if (is_float(type)) return std::nullopt;
    return type == Type::pred ? std::uint64_t{constant.bits != 0} : low_bits(constant.bits, bits_of(type));
  }
  if (type == Type::f64 || type == Type::b64) return constant.bits;
  if (type != Type::f32 && type != Type::b32) return std::nullopt;
  if (constant.kind == Constant::Kind::f32) return constant.bits;
  return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(constant.bits)));
}

/// Why `bits_as` failed, to follow the name of what has the type.
inline std::string describe_mismatch(Type type, Constant constant) {
  std::string_view problem = "but the constant is floating-point";
  if (constant.is_integer()) problem = "but the constant is an integer; write it with a decimal point";
  if (is_float(type) && type != Type::f32 && type != Type::f64) problem = "which no constant can have";
  return concat("has the type ", name_of(type), ", ", problem);
}

inline bool at_unary_operator(const Cursor& cursor) {
  return cursor.at('-') || cursor.at('+') || cursor.at('!') || cursor.at('~');
}

/// C's operators, on 64-bit integers and doubles.
class ExpressionReader {
 public:
  explicit ExpressionReader(Cursor& cursor) : cursor_(cursor) {}

  Constant read(unsigned depth = 0) {
    const Constant condition = read_binary(1, depth);
    if (!cursor_.at('?')) return condition;
    require_integer(condition, cursor_.take());
    const Constant if_true = read(depth + 1);
    cursor_.expect(':');
    const Constant if_false = read(depth + 1);
    return condition.bits != 0 ? if_true : if_false;
  }

 private:
  using Kind = Constant::Kind;

  static Constant truth(bool value) { return {Kind::signed_integer, std::uint64_t{value}}; }
  static Constant floating(double value) { return {Kind::f64, std::bit_cast<std::uint64_t>(value)}; }

  /// 0 for what is no binary operator.
  static unsigned precedence_of(const Token& token) {
    // clang-format off
    static constexpr auto operators = std::to_array<std::pair<std::string_view, unsigned>>({
        {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4}, {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7}, {">", 7}, {"<=", 7},
        {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10},
    });
    // clang-format on
    if (token.kind != Token::Kind::punctuation) return 0;
    const char first = token.text.front();
    if (first == ',' || first == ';' || first == ']') return 0;
    for (const auto& [sign, precedence] : operators) {
      if (sign == token.text) return precedence;
    }
    return 0;
  }

  template <class Number>
  static std::optional<Constant> compare(std::string_view sign, Number a, Number b) {
    if (sign == "==") return truth(a == b);
    if (sign == "!=") return truth(a != b);
    if (sign == "<") return truth(a < b);
    if (sign == ">") return truth(a > b);
    if (sign == "<=") return truth(a <= b);
    if (sign == ">=") return truth(a >= b);
    return std::nullopt;
  }

  static std::optional<Constant> apply_to_floats(std::string_view sign, double a, double b) {
    if (sign == "+") return floating(a + b);
    if (sign == "-") return floating(a - b);
    if (sign == "*") return floating(a * b);
    if (sign == "/") return floating(a / b);
    return compare(sign, a, b);
  }

  static std::uint64_t signed_quotient(std::uint64_t a, std::uint64_t b) {
    if (b == UINT64_MAX) return 0 - a;
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(a) / static_cast<std::int64_t>(b));
  }

  static Constant shift(std::string_view sign, Constant value, std::uint64_t amount) {
    if (sign == "<<") return {value.kind, value.bits << amount};
    if (value.kind == Kind::unsigned_integer) return {value.kind, value.bits >> amount};
    return {value.kind, static_cast<std::uint64_t>(static_cast<std::int64_t>(value.bits) >> amount)};
  }

  static std::optional<Constant> apply_to_integers(std::string_view sign, Constant left, Constant right) {
    const std::uint64_t a = left.bits;
    const std::uint64_t b = right.bits;
    const bool is_signed = left.kind == Kind::signed_integer && right.kind == Kind::signed_integer;
    const Kind kind = is_signed ? Kind::signed_integer : Kind::unsigned_integer;
    if (sign == "+") return Constant{kind, a + b};
    if (sign == "-") return Constant{kind, a - b};
    if (sign == "*") return Constant{kind, a * b};
    if (sign == "/") return Constant{kind, is_signed ? signed_quotient(a, b) : a / b};
    if (sign == "%") return Constant{Kind::unsigned_integer, a % b};
    if (sign == "&") return Constant{kind, a & b};
    if (sign == "|") return Constant{kind, a | b};
    if (sign == "^") return Constant{kind, a ^ b};
    if (sign == "<<" || sign == ">>") return shift(sign, left, b % 64);
    if (sign == "&&") return truth(a != 0 && b != 0);
    if (sign == "||") return truth(a != 0 || b != 0);
    return is_signed ? compare(sign, static_cast<std::int64_t>(a), static_cast<std::int64_t>(b)) : compare(sign, a, b);
  }

  Constant apply(const Token& sign, Constant left, Constant right) {
    std::optional<Constant> result;
    if ((sign.text == "/" || sign.text == "%") && right.bits == 0) {
      cursor_.fail(sign, "this constant divides by zero");
    } else if (left.is_integer() && right.is_integer()) {
      result = apply_to_integers(sign.text, left, right);
    } else if (left.kind == Kind::f64 && right.kind == Kind::f64) {
      result = apply_to_floats(sign.text, std::bit_cast<double>(left.bits), std::bit_cast<double>(right.bits));
    }
    if (!result) cursor_.fail(sign, quote(sign.text) + " does not apply to constants of these types");
    return result.value_or(Constant{});
  }

  void require_integer(Constant value, const Token& sign) {
    if (!value.is_integer()) cursor_.fail(sign, quote(sign.text) + " applies only to an integer");
  }

  Constant read_binary(unsigned weakest, unsigned depth) {
    Constant left = read_unary(depth);
    for (unsigned precedence = 0; (precedence = precedence_of(cursor_.peek())) >= weakest;) {
      const Token sign = cursor_.take();
      left = apply(sign, left, read_binary(precedence + 1, depth + 1));
    }
    return left;
  }

  Constant read_unary(unsigned depth) {
    if (depth > limits::nesting) {
      cursor_.fail(cursor_.peek(), concat("a constant may nest ", limits::nesting, " deep at most"));
    }
    if (cursor_.accept('(')) return read_parenthesis(depth + 1);
    if (!at_unary_operator(cursor_)) return read_number(cursor_);

    const Token sign = cursor_.take();
    const Constant value = read_unary(depth + 1);
    if (sign.text == "+") return value;
    if (sign.text == "-") {
      const std::uint64_t sign_bit = std::uint64_t{1} << (value.kind == Kind::f32 ? 31U : 63U);
      return {value.kind, value.is_integer() ? 0 - value.bits : value.bits ^ sign_bit};
    }
    require_integer(value, sign);
    return sign.text == "!" ? truth(value.bits == 0) : Constant{Kind::unsigned_integer, ~value.bits};
  }

  Constant read_parenthesis(unsigned depth) {
    const Token cast = cursor_.peek();
    if (cursor_.accept(".s64") || cursor_.accept(".u64")) {
      cursor_.expect(')');
      const Constant value = read_unary(depth);
      require_integer(value, cast);
      return {cast.text == ".s64" ? Kind::signed_integer : Kind::unsigned_integer, value.bits};
    }
    const Constant value = read(depth);
    cursor_.expect(')');
    return value;
  }

  Cursor& cursor_;
};

inline bool at_constant(const Cursor& cursor) {
  return cursor.at(Token::Kind::number) || cursor.at('(') || at_unary_operator(cursor);
}

inline Constant read_constant(Cursor& cursor) { return ExpressionReader(cursor).read(); }

inline std::uint64_t read_integer(Cursor& cursor) {
  const Token start = cursor.peek();
  const Constant constant = read_constant(cursor);
  if (!constant.is_integer()) cursor.fail(start, "expected an integer, found a floating-point constant");
  return constant.bits;
}

/// Reads the `+4` or `-4` after a name, if it is there.
inline std::uint64_t read_offset(Cursor& cursor) { return cursor.at('+') || cursor.at('-') ? read_integer(cursor) : 0; }

}  // namespace gpux::detail::ptx
