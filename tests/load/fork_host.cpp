// What parent and child share on the host: libLLVM, the cache, and the files of coverage and traces.
#include <atomic>
#include <chrono>
#include <cstddef>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include <doctest/doctest.h>

#include <gpux/compile/cache/cache.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/update_file.hpp>

#include "load/everything.hpp"
#include "load/forked.hpp"
#include "support/fixture.hpp"
#include "support/llvm.hpp"
#include "tools/scratch.hpp"

namespace gpux::test {
namespace {

using load::ran_in_forking_process;
using load::status_of_child;

/// Each call compiles anew, where the engine is the JIT.
bool adds(const Device<>& device, int amount) {
  auto stream = device.create_stream().value();
  const auto values = stream.upload(Ints(32, 0)).value();
  const auto add = device.load(Source::file(kernels_path))->kernel("add").value();
  return stream.launch(add, one_warp, values, amount) && stream.download(values).value() == Ints(32, amount);
}

Device<> open(const Host::Options& options) { return Platform<>::open(options).value().device(0).value(); }

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_CASE("a child compiles though its parent was doing so" * doctest::skip(!has_jit())) {
  if (ran_in_forking_process()) return;
  const auto compile = [] {
    static std::atomic<int> serial = 0;
    const std::string name = detail::concat("k", getpid(), '_', ++serial);  // Which no cache has.
    const auto device = open({.engine = HostEngine::jit});
    const auto program = device.load(Source::ptx(".version 7.0 .target sm_75 .address_size 64 .global .u32 " + name +
                                                 "; .entry k() { st.global.u32 [" + name + "], 7; ret; }"));
    auto stream = device.create_stream().value();
    return stream.launch(program->kernel("k").value(), one_thread) &&
           stream.download(global<int>(*program, name).value()).value() == Ints{7};
  };
  const std::jthread compiling([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) CHECK(compile());
  });
  for (int i = 0; i < 6; ++i) CHECK(status_of_child(compile) == 0);
}

TEST_CASE("a child uses the cache though its parent was doing so") {
  if (ran_in_forking_process()) return;
  const auto keeps = [](const std::string& name) {
    const auto cache = detail::cache::Cache::shared();
    const auto key = detail::cache::Key(name);
    cache->put(key, name);
    return cache->get(key) == name;
  };
  const std::jthread writing([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      CHECK(keeps("parent"));
      std::this_thread::yield();
    }
  });
  for (int i = 0; i < 10; ++i) CHECK(status_of_child([&] { return keeps("child"); }) == 0);
}

TEST_CASE("a child adds only its own work to the files of coverage and traces") {
  if (ran_in_forking_process()) return;
  const Scratch scratch;
  const auto options_for = [&](const std::string& name) {
    return Host::Options{.coverage = scratch.path(name + ".info"), .trace = scratch.path(name + ".json")};
  };
  for (int i = 0; i < 2; ++i) CHECK(adds(open(options_for("plain")), i));

  static Device<> device;
  device = open(options_for("forked"));
  CHECK(adds(device, 1));
  CHECK(status_of_child([&] { return adds(open(options_for("forked")), 2); }) == 0);
  device = {};
  CHECK(scratch.read("forked.info") == scratch.read("plain.info"));
  CHECK(occurrences(scratch.read("forked.info"), ",64\n") > 0);
  CHECK(occurrences(scratch.read("forked.json"), R"("name":"add")") == 2);
}

TEST_CASE("a fork waits for the lock of a file") {
  if (ran_in_forking_process()) return;
  const Scratch scratch;
  std::atomic<bool> is_locked = false;
  const std::jthread holder([&] {
    const auto lock = detail::lock_file(scratch.path("shared")).value();
    is_locked = true;
    is_locked.notify_one();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  is_locked.wait(false);
  CHECK(status_of_child([&] { return detail::lock_file(scratch.path("shared")).has_value(); }) == 0);
}

}  // namespace
}  // namespace gpux::test
