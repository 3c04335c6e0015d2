// Checks a launch's arguments against the kernel's parameters.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include <gpux/core/expected.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/extent.hpp>

namespace gpux::detail {

/// What a check needs to know of an argument's type.
struct ArgumentType {
  ValueKind kind = ValueKind::opaque;
  std::size_t size = 0;
  bool is_address = false;  ///< A pointer, a span or a buffer.
};

inline constexpr ArgumentType address_type{ValueKind::integer, sizeof(void*), true};

template <class T>
concept Pointer = std::is_pointer_v<T> || std::is_null_pointer_v<T>;

template <class T>
constexpr ArgumentType argument_type_of() {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T> && !std::is_function_v<std::remove_pointer_t<T>>,
                "a kernel takes numbers, pointers, spans, buffers and trivially copyable structs; upload a container");
  if constexpr (Pointer<T>) {
    return address_type;
  } else if constexpr (std::is_floating_point_v<T>) {
    return {ValueKind::floating, sizeof(T)};
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return {ValueKind::integer, sizeof(T)};
  } else {
    return {ValueKind::opaque, sizeof(T)};
  }
}

/// An argument, for the length of one launch call.
struct ArgumentView {
  ArgumentType type{};
  const void* value = nullptr;  ///< Where its bytes lie.
  ExtentUse range{};            ///< Set for a span or a buffer.
};

constexpr bool fits(ArgumentType argument, const ParameterInfo& parameter) {
  return argument.size == parameter.size &&
         (argument.kind == parameter.kind || argument.kind == ValueKind::opaque || parameter.kind == ValueKind::opaque);
}

inline std::string what_fits(const ParameterInfo& parameter) {
  if (parameter.kind == ValueKind::floating) {
    if (parameter.size == sizeof(float)) return "a float";
    if (parameter.size == sizeof(double)) return "a double";
  } else if (parameter.kind == ValueKind::integer) {
    if (parameter.size == sizeof(char)) return "a char or bool";
    if (parameter.size == sizeof(short)) return "a short";
    if (parameter.size == sizeof(int)) return "an int or unsigned";
    if (parameter.size == sizeof(void*)) return "a buffer, a span or a 64-bit integer";
  }
  return "a value of " + counted(parameter.size, "byte");
}

inline std::string what_is_wrong(ArgumentType argument, const ParameterInfo& parameter) {
  if (argument.is_address) return "is an address";
  if (argument.size != parameter.size) return "has " + counted(argument.size, "byte");
  return argument.kind == ValueKind::floating ? "is a floating-point number" : "is an integer";
}

/// `operation` reads on into the kernel's name: "launch of ".
[[gnu::cold, gnu::noinline]] inline Error count_mismatch(std::string_view operation, const KernelInfo& kernel,
                                                         std::size_t count) {
  return failure(Errc::argument_mismatch, operation, to_string(kernel), ": the kernel takes ",
                 counted(kernel.parameters.size(), "argument"), ", not ", count);
}

[[gnu::cold, gnu::noinline]] inline Error argument_mismatch(std::string_view operation, const KernelInfo& kernel,
                                                            std::size_t index, ArgumentType argument) {
  const ParameterInfo& parameter = kernel.parameters[index];
  return failure(Errc::argument_mismatch, operation, to_string(kernel), ": argument ", index + 1, ' ',
                 what_is_wrong(argument, parameter), ", but the parameter is .", parameter.type, "; pass ",
                 what_fits(parameter));
}

/// For a typed kernel, when it is looked up.
inline Status check_signature(const KernelInfo& kernel, std::span<const ArgumentType> types) {
  constexpr std::string_view operation = "signature for ";
  if (types.size() != kernel.parameters.size()) return count_mismatch(operation, kernel, types.size());
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (!fits(types[i], kernel.parameters[i])) return argument_mismatch(operation, kernel, i, types[i]);
  }
  return {};
}

}  // namespace gpux::detail
