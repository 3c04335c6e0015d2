// A callable of any type that need not be copyable: C++23's std::move_only_function, for C++20.
#pragma once

#include <concepts>
#include <memory>
#include <utility>

namespace gpux::detail {

/// Moving one never touches the callable, which is destroyed exactly once.
template <class... Arguments>
class UniqueFunction {
 public:
  UniqueFunction() = default;

  template <std::invocable<Arguments...> Callable>
    requires(!std::same_as<Callable, UniqueFunction>)
  UniqueFunction(Callable callable) : target_(std::make_unique<Target<Callable>>(std::move(callable))) {}

  void operator()(Arguments... arguments) { target_->call(arguments...); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual void call(Arguments... arguments) = 0;
  };

  template <class Callable>
  struct Target final : Interface {
    explicit Target(Callable&& given) : callable(std::move(given)) {}
    void call(Arguments... arguments) override { callable(arguments...); }
    Callable callable;
  };

  std::unique_ptr<Interface> target_;
};

}  // namespace gpux::detail
