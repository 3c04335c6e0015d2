// Waits for what another thread or process is about to do.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace gpux::test {

/// Whether `condition` comes true. The time limit only turns a hang into a failure.
inline bool eventually(const std::function<bool()>& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace gpux::test
