// Holds a stream still, so that a test can see what has not happened yet.
#pragma once

#include <chrono>
#include <future>
#include <thread>

#include <gpux/gpux.hpp>

namespace gpux::test {

/// How long a test waits for what must come, before it fails rather than hangs.
inline constexpr std::chrono::seconds patience{10};

/// Work given to the stream after this waits until `open`, or until the gate is dropped.
class Gate {
 public:
  explicit Gate(Stream<>& stream) {
    stream
        .add_callback([opened = opening_.get_future()](const Status&) -> Status {
          if (opened.wait_for(patience) == std::future_status::ready) return {};
          return Error(Errc::not_ready, "a call waited for a stream that it should have left alone");
        })
        .value();
  }

  void open() { opening_.set_value(); }

 private:
  std::promise<void> opening_;
};

}  // namespace gpux::test
