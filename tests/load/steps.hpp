// The steps that a thread of the random calls chooses among.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "load/graph_steps.hpp"
#include "load/holdings.hpp"
#include "load/misuse.hpp"

namespace gpux::test::load {

inline void switch_stream(Holdings& my) { my.lane = my.any_of(my.lanes); }

inline void renew_stream(Holdings& my) {
  my.add_lane(my.device.create_stream({.priority = -static_cast<int>(my.below(3))}).value());
  while (my.lanes.size() > 1 + my.below(5)) my.drop(erased(my.take_stream()));
}

inline void renew_program(Holdings& my) {
  my.drop(erased(std::exchange(my.program, load_kernels(my.device))));
  my.drop(erased(std::exchange(my.stir, my.program.kernel("stir").value())));
}

inline void allocate_other_kind(Holdings& my, std::size_t count) {
  const bool is_mapped = my.device.supports(Feature::mapped_memory);
  const std::size_t kind = my.below(12);
  if (kind == 0 && my.device.supports(Feature::managed_memory)) {
    my.add_cell(allocate_managed<unsigned>(my.device, count).value());
    my.stream().prefetch(my.cells.back()->span, my.one_in(2) ? Side::device : Side::host).value();
  } else if (kind == 1) {
    my.add_cell(register_memory(my.device, my.verdict.lend(count)).value(), is_mapped);
  } else if (kind == 2) {
    Program<> program = load_kernels(my.device);
    const Span<unsigned> table = global<unsigned>(program, "table").value();
    my.add_cell(table, erased(std::move(program)));
  } else if (kind < 5) {
    auto buffer = allocate<unsigned>(my.stream(), count).value();
    unsigned* const address = buffer.address();
    my.add_cell(adopt(my.device, address, count, std::move(buffer)).value());
  } else if (kind < 7) {
    auto [first, second] = allocate_together<unsigned, unsigned>(my.stream(), count, my.any_count()).value();
    my.add_cell(std::move(first));
    my.add_cell(std::move(second));
  } else {
    my.add_cell(allocate_pinned<unsigned>(my.device, count).value(), is_mapped);
  }
}

inline void renew_memory(Holdings& my) {
  const std::size_t count = my.any_count();
  if (my.one_in(3)) {
    allocate_other_kind(my, count);
  } else {
    AllocateOptions options;
    if (my.one_in(8)) options.placement = my.one_in(2) ? Placement::exact : Placement::driver;
    const bool is_for_all = my.one_in(3);
    auto buffer =
        is_for_all ? allocate<unsigned>(my.device, count, options) : allocate<unsigned>(my.stream(), count, options);
    if (is_for_all) switch_stream(my);
    my.add_cell(std::move(buffer).value());
  }
  // Each is still to be read when it goes, so memory that is reused too soon shows.
  while (my.cells.size() > 6 + my.below(12)) {
    const std::shared_ptr<Cell> cell = my.take_any(my.cells);
    my.compare_in_callback({cell, 0, cell->expected.size()});
    cell->fate = my.drop(std::move(cell->owner)) ? Cell::Fate::dropped : Cell::Fate::given_away;
  }
}

inline void give_command(Holdings& my) {
  const Action action = my.any_action();
  my.claim(action.to);
  my.claim(action.from);
  action.give_to(my.stream(), my.stir).value();
  action.apply();
}

inline void upload(Holdings& my) {
  const Part to = my.any_part();
  std::iota(to.expected().begin(), to.expected().end(), my.any_word());
  const Words source = to.copy();
  if (my.one_in(3)) {
    Batch<> batch;
    my.stream().submit(batch.copy(source, my.claim(to))).value();
  } else {
    my.stream().copy(source, my.claim(to)).value();
  }
}

/// Large enough to be staged.
inline void round_trip(Holdings& my) {
  Words words((std::size_t{1} << 20U) + my.any_count(), my.any_word());
  words[my.below(words.size())] = 0;
  const auto buffer = my.stream().upload(words).value();
  my.verdict.expect(my.stream().download(buffer).value() == words, "a large copy comes back as it went");
}

/// By a kernel, whose source is gone before it runs: a buffer that is known only inside a struct, or a texture.
inline void copy_from_dropped(Holdings& my) {
  const auto [to, from] = my.two_parts();
  if (!to.cell->kernels_reach) return;
  const Span<unsigned> target = my.claim(to);
  auto source = my.stream().upload(my.claim(from)).value();
  const auto launch = [&, shape = to.shape()](const char* name, const auto&... arguments) {
    my.stream().launch(my.program.kernel(name).value(), shape, arguments...).value();
  };
  const std::size_t way = my.below(3);
  if (way == 0) {
    struct Job {
      const unsigned* source;
      unsigned* target;
    };
    launch("copy_hidden", Job{source.address(), target.address()}, to.size());
  } else if (way == 1) {
    Texture<> texture = create_texture(my.device, source).value();
    launch("copy_row", texture, target, to.size());
    my.drop(erased(std::move(texture)));
  } else {
    auto array = allocate_texels<unsigned>(my.device, Extents{1, to.count}).value();
    my.stream().copy(source, array).value();
    Texture<> texture = create_texture(my.device, array).value();
    my.drop(erased(std::move(array)));
    launch("copy_array", texture, target, to.size());
    my.drop(erased(std::move(texture)));
  }
  my.drop(erased(std::move(source)));
  std::ranges::copy(from.copy(), to.expected().begin());
}

inline void compare_now(Holdings& my) {
  const Part part = my.any_part();
  const Span<unsigned> span = my.claim(part);
  if (my.one_in(2)) {
    my.verdict.expect_words(my.stream().download(span).value(), part.copy(), "download gives the reference's words");
  } else {
    my.verdict.expect_words(my.stream().read(span).value(), part.copy(), "read gives the reference's words");
  }
}

inline void compare_later(Holdings& my) {
  const Part part = my.any_part();
  if (my.one_in(2)) {
    my.compare_in_callback(part);
    return;
  }
  my.futures.emplace_back(my.stream().download_async(my.claim(part)).value(), part.copy());
  if (my.futures.size() < 4) return;
  auto [future, expected] = my.take_any(my.futures);
  if (!my.one_in(4)) my.verdict.expect_words(future.view().value(), expected, "a future has the reference's words");
  my.drop(erased(std::move(future)));
}

/// So that work piles up behind it.
inline void stall(Holdings& my) {
  my.call([pause = std::chrono::microseconds(my.below(1000))] { std::this_thread::sleep_for(pause); });
}

inline void sync(Holdings& my) {
  const auto has_run = std::make_shared<bool>(false);
  my.call([has_run] { *has_run = true; });
  Event<> event = my.recorded_on(my.stream());
  const std::size_t way = my.below(4);
  if (way == 0) my.device.sync().value();
  if (way == 1) my.stream().sync().value();
  if (way > 1) event.sync().value();
  my.verdict.expect(*has_run && event.is_done().value(), "all that was waited for has happened");
  if (way < 2) my.verdict.expect(my.stream().is_done().value(), "a stream is done after a sync");
  my.drop(erased(std::move(event)));
}

inline void time_work(Holdings& my) {
  my.scopes.push_back(my.stream().scope("some steps").value());
  if (my.scopes.size() < 3) return;
  Scope<> scope = my.take_any(my.scopes);
  if (my.one_in(2)) my.verdict.expect(scope.elapsed().value().count() >= 0, "a scope ends after it starts");
  my.drop(erased(std::move(scope)));
}

inline void look_at_pools(Holdings& my) {
  const Pool<> pool = my.one_in(2) ? my.device.pool() : my.device.pinned_pool();
  if (my.one_in(4)) pool.trim(my.one_in(2) ? 0 : std::size_t{4} << 20U).value();
  const PoolUsage usage = pool.usage();
  my.verdict.expect(usage.in_use <= usage.peak_in_use && usage.count <= usage.in_use, "a pool's figures agree");
  const MemoryInfo memory = my.device.memory().value();
  my.verdict.expect(memory.cached <= memory.free && memory.free <= memory.total, "a device's figures agree");
}

/// Takes what other threads have left, and leaves them a buffer, a kernel and perhaps a stream.
inline void trade(Holdings& my) {
  Parcel parcel{.stir = my.stir};
  if (my.cells.size() > 1) {
    const std::shared_ptr<Cell> cell = my.take_any(my.cells);
    if (cell->latest && !cell->latest->has_ended) {
      cell->latest = std::make_shared<Lane>(Lane{.end = my.recorded_on(cell->latest->stream), .has_ended = true});
    }
    parcel.cells.push_back(std::exchange(*cell, {.fate = Cell::Fate::given_away}));
  }
  if (my.lanes.size() > 1 && my.one_in(4)) parcel.streams.push_back(my.take_stream());
  {
    const std::scoped_lock lock(my.exchange->mutex);
    std::swap(parcel, my.exchange->waiting);
  }
  for (Cell& cell : parcel.cells) my.cells.push_back(std::make_shared<Cell>(std::move(cell)));
  for (Stream<>& stream : parcel.streams) my.add_lane(std::move(stream));
  if (parcel.stir != Kernel<>()) my.stir = parcel.stir;
  while (!parcel.waste.empty()) my.drop(my.take_any(parcel.waste));
}

struct Step {
  const char* name;
  double weight;
  void (*take)(Holdings&);
};

inline constexpr std::array steps{
    Step{"switch_stream", 10, switch_stream},
    Step{"renew_stream", 2, renew_stream},
    Step{"renew_program", 0.3, renew_program},
    Step{"renew_memory", 14, renew_memory},
    Step{"give_command", 30, give_command},
    Step{"upload", 5, upload},
    Step{"round_trip", 0.05, round_trip},
    Step{"copy_from_dropped", 4, copy_from_dropped},
    Step{"compare_now", 2, compare_now},
    Step{"compare_later", 8, compare_later},
    Step{"stall", 2, stall},
    Step{"sync", 1, sync},
    Step{"time_work", 1, time_work},
    Step{"look_at_pools", 1, look_at_pools},
    Step{"trade", 4, trade},
    Step{"make_graph", 3, make_graph},
    Step{"launch_graph", 9, launch_graph},
    Step{"misuse", 3, misuse},
};

}  // namespace gpux::test::load
