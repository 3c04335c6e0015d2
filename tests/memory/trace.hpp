// A seeded random trace of allocations over four streams, with a model that shares nothing with the pool.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include <gpux/platform.hpp>

namespace gpux::test {

struct TraceShape {
  std::size_t allocations;
  std::size_t buffers;   ///< Alive at once. Each allocation replaces a random one.
  std::size_t smallest;  ///< In bytes. The logarithm of a size is uniform.
  std::size_t largest;
  std::chrono::microseconds stall;  ///< One step in 256 holds up a random stream for as long.
  unsigned seed = 1;
};

struct TraceResult {
  std::size_t clashes = 0;  ///< Allocations that overlapped a live buffer, or one that another stream might still use.
  std::size_t spoilt = 0;   ///< Words that a buffer's last kernel did not find as its first had left them.
  std::size_t peak_alive = 0;
  std::size_t peak_with_pending = 0;
  std::size_t peak_reserved = 0;
};

/// A kernel stamps each buffer, and another verifies it just before it is dropped, one time in eight on another stream.
/// An event after each kernel tells the model how far the streams really are.
template <class B>
class Trace {
 public:
  Trace(Device<B> device, const TraceShape& shape) : device_(std::move(device)), shape_(shape), random_(shape.seed) {
    for (Lane& lane : lanes_) lane.stream = device_.create_stream().value();
  }

  TraceResult run() {
    const auto spoilt = lanes_[0].stream.upload(std::vector{0U}).value();
    device_.sync().value();
    device_.pool().reset_peaks();
    std::vector<Held> held(shape_.buffers);
    for (std::size_t step = 0; step < shape_.allocations; ++step) {
      if (random_() % 256 == 0) {
        launch(any_lane(), linger_, {}, static_cast<std::uint64_t>(std::chrono::nanoseconds(shape_.stall).count()));
      }
      Held& slot = held[random_() % held.size()];
      if (!slot.buffer.empty()) drop(std::move(slot), spoilt);
      slot = make(static_cast<unsigned>(step));
    }
    device_.sync().value();
    result_.spoilt = lanes_[0].stream.download(spoilt).value().front();
    result_.peak_reserved = device_.pool().usage().peak_reserved;
    return result_;
  }

 private:
  static constexpr std::size_t lane_count = 4;
  static constexpr std::size_t deepest_queue = 64;

  struct Lane {
    Stream<B> stream;
    std::deque<Event<B>> unfinished;
    std::uint64_t finished = 0;

    [[nodiscard]] std::uint64_t given() const { return finished + unfinished.size(); }
  };

  struct Held {
    Buffer<unsigned, B> buffer;
    std::size_t lane = 0;
    unsigned tag = 0;
  };

  struct Dropped {
    std::uintptr_t begin;
    std::uintptr_t end;
    std::array<std::uint64_t, lane_count> given;
  };

  std::size_t any_lane() { return random_() % lane_count; }

  static Launch shape_for(const Buffer<unsigned, B>& buffer) { return cover((buffer.size_bytes() / 256) + 2, 128); }

  template <class... Arguments>
  void launch(std::size_t number, const Kernel<B>& kernel, const Launch& shape, const Arguments&... arguments) {
    Lane& lane = lanes_[number];
    if (lane.unfinished.size() >= deepest_queue) lane.unfinished[lane.unfinished.size() - deepest_queue].sync().value();
    lane.stream.launch(kernel, shape, arguments...).value();
    if (spare_.empty()) spare_.push_back(device_.create_event({.timing = false}).value());
    lane.stream.record(lane.unfinished.emplace_back(std::move(spare_.back()))).value();
    spare_.pop_back();
  }

  /// Whether all streams but `except` have finished what they had at the drop.
  [[nodiscard]] bool has_passed(const Dropped& dropped, std::size_t except = lane_count) const {
    for (std::size_t i = 0; i < lane_count; ++i) {
      if (i != except && lanes_[i].finished < dropped.given[i]) return false;
    }
    return true;
  }

  void catch_up() {
    for (Lane& lane : lanes_) {
      for (; !lane.unfinished.empty() && lane.unfinished.front().is_done().value(); ++lane.finished) {
        spare_.push_back(std::move(lane.unfinished.front()));
        lane.unfinished.pop_front();
      }
    }
    for (; !pending_.empty() && has_passed(pending_.front()); pending_.pop_front()) {
      pending_bytes_ -= pending_.front().end - pending_.front().begin;
    }
  }

  Held make(unsigned tag) {
    const double share = std::uniform_real_distribution<double>()(random_);
    const auto smallest = static_cast<double>(shape_.smallest);
    const auto bytes =
        static_cast<std::size_t>(smallest * std::pow(static_cast<double>(shape_.largest) / smallest, share));
    const std::size_t lane = any_lane();
    Held made{allocate<unsigned>(lanes_[lane].stream, bytes / sizeof(unsigned)).value(), lane, tag};
    catch_up();
    enter(made);
    launch(lane, stamp_, shape_for(made.buffer), made.buffer, std::uint64_t{made.buffer.size()}, tag);
    return made;
  }

  void enter(const Held& made) {
    const std::uintptr_t begin = made.buffer.native_handle();
    const std::uintptr_t end = begin + made.buffer.size_bytes();
    const auto above = alive_.lower_bound(end);
    const bool is_alive = above != alive_.begin() && std::prev(above)->second > begin;
    const bool is_pending = std::ranges::any_of(pending_, [&](const Dropped& dropped) {
      return dropped.begin < end && begin < dropped.end && !has_passed(dropped, made.lane);
    });
    if (is_alive || is_pending) ++result_.clashes;
    alive_[begin] = end;
    alive_bytes_ += end - begin;
    result_.peak_alive = std::max(result_.peak_alive, alive_bytes_);
    result_.peak_with_pending = std::max(result_.peak_with_pending, alive_bytes_ + pending_bytes_);
  }

  void drop(Held held, const Buffer<unsigned, B>& spoilt) {
    const std::size_t lane = random_() % 8 == 0 ? any_lane() : held.lane;
    if (const Lane& first = lanes_[held.lane]; lane != held.lane && !first.unfinished.empty()) {
      lanes_[lane].stream.wait(first.unfinished.back()).value();
    }
    launch(lane, verify_, shape_for(held.buffer), held.buffer, std::uint64_t{held.buffer.size()}, held.tag, spoilt);
    Dropped dropped{held.buffer.native_handle(), held.buffer.native_handle() + held.buffer.size_bytes(), {}};
    std::ranges::transform(lanes_, dropped.given.begin(), &Lane::given);
    pending_.push_back(dropped);
    alive_.erase(dropped.begin);
    alive_bytes_ -= held.buffer.size_bytes();
    pending_bytes_ += held.buffer.size_bytes();
  }

  Device<B> device_;
  TraceShape shape_;
  std::mt19937_64 random_;
  Program<B> program_ = device_.load(Source::file("tests/memory/trace.ptx")).value();
  Kernel<B> stamp_ = program_.kernel("stamp").value();
  Kernel<B> verify_ = program_.kernel("verify").value();
  Kernel<B> linger_ = program_.kernel("linger").value();
  std::array<Lane, lane_count> lanes_;
  std::vector<Event<B>> spare_;

  std::map<std::uintptr_t, std::uintptr_t> alive_;  // From where each buffer begins to where it ends.
  std::deque<Dropped> pending_;
  std::size_t alive_bytes_ = 0;
  std::size_t pending_bytes_ = 0;
  TraceResult result_;
};

}  // namespace gpux::test
