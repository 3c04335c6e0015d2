// Shows what kernels have printed.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include <gpux/core/callback_scope.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail {

/// Its copies take turns, so that `on_print` needs no lock.
class Printer {
 public:
  /// An empty one stands for standard output.
  explicit Printer(std::function<void(std::string_view)> on_print) : on_print_(std::move(on_print)) {}

  Status operator()(std::string_view text) const {
    if (text.empty()) return {};
    const std::scoped_lock lock(*turn_);
    const CallbackScope scope;
    if (on_print_) return guard(Errc::callback_failed, "on_print threw", [&] { on_print_(text); });
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return {};
    return failure(Errc::io_failed, "what a kernel printed could not be written to standard output");
  }

 private:
  std::function<void(std::string_view)> on_print_;
  std::shared_ptr<std::mutex> turn_ = std::make_shared<std::mutex>();
};

}  // namespace gpux::detail
