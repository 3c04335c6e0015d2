// What one thread of the random calls owns, and the rules that a correct program keeps when it uses that.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "load/model.hpp"

namespace gpux::test::load {

template <class T>
std::shared_ptr<void> erased(T object) {
  return std::make_shared<T>(std::move(object));
}

/// It always has a stream and a buffer.
struct Holdings {
  Holdings(Device<> its_device, std::shared_ptr<Exchange> its_exchange, Verdict& its_verdict, std::uint32_t seed)
      : device(std::move(its_device)), exchange(std::move(its_exchange)), verdict(its_verdict), random(seed) {
    add_lane(device.create_stream().value());
    add_cell(allocate<unsigned>(device, 100).value());
  }

  // Chance.

  [[nodiscard]] std::size_t below(std::size_t limit) { return random() % limit; }
  [[nodiscard]] bool one_in(std::size_t count) { return below(count) == 0; }
  [[nodiscard]] unsigned any_word() { return static_cast<unsigned>(random()); }

  /// A few sizes come again and again, as the pool's quickest reuse needs.
  [[nodiscard]] std::size_t any_count() {
    const std::size_t power = std::size_t{1} << below(12);
    return one_in(2) ? power : power + below(power);
  }

  template <class T>
  [[nodiscard]] T& any_of(std::vector<T>& things) {
    return things[below(things.size())];
  }

  template <class T>
  [[nodiscard]] T take_any(std::vector<T>& things) {
    std::swap(any_of(things), things.back());
    T taken = std::move(things.back());
    things.pop_back();
    return taken;
  }

  /// Mostly of a buffer that the current stream used last, so that streams run beside one another.
  [[nodiscard]] Part any_part() {
    std::shared_ptr<Cell> cell = any_of(cells);
    for (int tries = 0; tries < 3 && cell->latest != lane; ++tries) cell = any_of(cells);
    const std::size_t size = cell->expected.size();
    const std::size_t offset = one_in(2) ? 0 : below(size);
    return {cell, offset, one_in(2) ? size - offset : 1 + below(size - offset)};
  }

  [[nodiscard]] std::pair<Part, Part> two_parts() {
    std::pair both(any_part(), any_part());
    both.first.count = both.second.count = std::min(both.first.count, both.second.count);
    return both;
  }

  [[nodiscard]] Action any_action() {
    using enum Action::Kind;
    if (one_in(3)) {
      const auto [to, from] = two_parts();
      return {to.cell == from.cell || one_in(3) ? copy_through_temporary : copy, to, from, 0};
    }
    const Part to = any_part();
    if (!to.cell->kernels_reach || one_in(4)) return {fill, to, to, any_word()};
    return {one_in(12) ? stir_indirect : Action::Kind::stir, to, to, any_word()};
  }

  // Order.

  [[nodiscard]] Stream<>& stream() const { return lane->stream; }

  [[nodiscard]] Event<> recorded_on(Stream<>& source) {
    Event<> event = device.create_event({.timing = one_in(2)}).value();
    source.record(event).value();
    return event;
  }

  /// Puts the current stream's next work behind all that `earlier` was given, in any of the ways that there are.
  void follow(Lane& earlier) {
    const std::size_t way = below(16);
    if (way == 0) {
      device.sync().value();
    } else if (way == 1 && !earlier.has_ended) {
      earlier.stream.sync().value();
    } else if (way == 2 && !earlier.has_ended) {
      while (!earlier.stream.is_done().value()) std::this_thread::yield();
    } else {
      if (!earlier.has_ended) earlier.stream.record(reused_event).value();
      const Event<>& event = earlier.has_ended ? earlier.end : reused_event;
      while (way == 3 && !event.is_done().value()) std::this_thread::yield();
      if (way != 3) (way == 4 ? event.sync() : stream().wait(event)).value();
    }
  }

  /// Comes before the current stream uses it.
  Span<unsigned> claim(const Part& part) {
    const std::shared_ptr<Lane> earlier = std::exchange(part.cell->latest, lane);
    if (earlier && earlier != lane) follow(*earlier);
    return part.span();
  }

  /// Later commands may overwrite the memory, and its owner may go, long before the callback compares.
  void compare_in_callback(const Part& part) {
    auto pinned = allocate_pinned<unsigned>(device, part.count).value();
    stream().copy(claim(part), pinned).value();
    call([&judge = verdict, found = std::move(pinned), expected = part.copy()] {
      judge.expect_words(found, expected, "a callback sees the reference's words");
    });
  }

  template <class Work>
  void call(Work work) {
    ++verdict.callbacks_due;
    auto callback = [&judge = verdict, held = std::move(work)](const Status& status) mutable {
      held();
      --judge.callbacks_due;
      return status;
    };
    stream().add_callback(std::move(callback)).value();
  }

  // Coming and going.

  void add_lane(Stream<> added) { lane = lanes.emplace_back(std::make_shared<Lane>(Lane{std::move(added)})); }

  /// There is another.
  [[nodiscard]] Stream<> take_stream() {
    const std::shared_ptr<Lane> ended = take_any(lanes);
    ended->end = recorded_on(ended->stream);
    ended->has_ended = true;
    if (lane == ended) lane = any_of(lanes);
    return std::move(ended->stream);
  }

  /// The memory is ready on the current stream, which gives it its first values.
  void add_cell(const Span<unsigned>& span, std::shared_ptr<void> owner, bool kernels_reach = true) {
    const unsigned value = any_word();
    stream().fill(span, value).value();
    cells.push_back(
        std::make_shared<Cell>(Cell{span, std::move(owner), kernels_reach, Words(span.size(), value), lane}));
  }

  template <class Owner>
  void add_cell(Owner owner, bool kernels_reach = true) {
    const Span<unsigned> span = owner;
    add_cell(span, erased(std::move(owner)), kernels_reach);
  }

  /// Here and now, inside a callback, or on another thread. True for the first.
  bool drop(std::shared_ptr<void> object) {
    const std::size_t way = below(4);
    if (way == 0) {
      call([dropped = std::move(object)]() mutable { dropped.reset(); });
    } else if (way == 1) {
      const std::scoped_lock lock(exchange->mutex);
      exchange->waiting.waste.push_back(std::move(object));
    }
    return way > 1;
  }

  /// Drops all that it has in a random order, and waits for nothing.
  void leave() {
    std::vector<std::shared_ptr<void>> all;
    for (const auto& cell : cells) {
      compare_in_callback({cell, 0, cell->expected.size()});
      all.push_back(std::move(cell->owner));
    }
    for (Routine& routine : routines) all.push_back(erased(std::move(routine.runnable)));
    for (const auto& each : lanes) {
      if (each != lane) all.push_back(erased(std::move(each->stream)));
    }
    all.push_back(erased(std::pair(std::move(program), std::move(stir))));
    all.push_back(erased(std::move(device)));
    while (!all.empty()) drop(take_any(all));
  }

  Device<> device;
  std::shared_ptr<Exchange> exchange;
  Verdict& verdict;
  std::mt19937 random;
  Program<> program = load_kernels(device);
  Kernel<> stir = program.kernel("stir").value();
  Event<> reused_event = device.create_event().value();
  std::vector<std::shared_ptr<Lane>> lanes;
  std::shared_ptr<Lane> lane;  ///< The current one.
  std::vector<std::shared_ptr<Cell>> cells;
  std::vector<Routine> routines;
  std::vector<std::pair<Future<unsigned>, Words>> futures;
  std::vector<Scope<>> scopes;
};

}  // namespace gpux::test::load
