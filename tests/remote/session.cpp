// A session over the host backend, given what no client of ours would send.
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/host.hpp>
#include <gpux/remote/client/lane.hpp>
#include <gpux/remote/client/perform.hpp>
#include <gpux/remote/server/session.hpp>

#include "support/channel_pair.hpp"
#include "support/fails.hpp"

namespace gpux::detail::remote {
namespace {

using test::fails;
using test::PairedChannel;

constexpr std::size_t page = slab_page;
constexpr Address last_address = ~Address{0};
constexpr std::array<std::byte, 4> word{std::byte{1}};

constexpr std::string_view counter = R"(.version 7.0
.target sm_75
.address_size 64
.global .u32 total;
.entry count(.param .u64 at) { .reg .b64 a; ld.param.u64 a, [at]; red.add.u32 [a], 1; ret; })";

/// Talks to a session message by message. Its own ids start at 100.
struct Talk {
  explicit Talk(bool check = false) {
    auto [near, far] = PairedChannel::make_pair();
    serving = std::jthread([channel = std::move(far), check] {
      const Host::Options options{.threads = 1, .engine = HostEngine::interpreter, .check = check};
      static_cast<void>(server::Session<Host>(*channel, options, {.memory = 4 * page}).run());
    });
    peer = client::Peer::start(std::move(near), Printer({})).value();
    peer->ask(message::Hello{}).value();
    peer->ask(message::OpenDevice{device, 0}).value();
    peer->listener().watch(device, health);
    lane = std::make_unique<client::Lane>(std::make_shared<client::Site>(peer, device, health, check), 0);
    at = peer->ask(message::Allocate{device, memory, 1024})->address;
    peer->tell(message::Born{memory, {at, 512}});
  }

  template <class Work>
  void give(const Work& work, Bytes data = {}) const {
    lane->give(lane->order_of(work, data.size()), data);
  }

  [[nodiscard]] Status wait() const {
    GPUX_TRY(lane->finish());
    return health->take_late(&lane->track()->failures());
  }

  template <class Work>
  [[nodiscard]] Status run(const Work& work, Bytes data = {}) const {
    give(work, data);
    return wait();
  }

  [[nodiscard]] Status load(std::string_view code, Id id = module, bool is_cubin = false) const {
    GPUX_TRY(peer->ask(message::Load{device, id, "mine.cu", std::as_bytes(std::span(code)), is_cubin}));
    return {};
  }

  [[nodiscard]] message::Launch load_counter() const {
    load(counter).value();
    peer->ask(message::FindKernel{module, kernel, "count"}).value();
    return {kernel, {1, 1, 1}, {1, 1, 1}, 0, false, std::as_bytes(std::span(&at, 1))};
  }

  [[nodiscard]] Status instantiate(std::vector<message::Step> steps) const {
    GPUX_TRY(peer->ask(message::Instantiate{device, graph, {}, std::move(steps)}));
    return {};
  }

  [[nodiscard]] Status ping() const {
    GPUX_TRY(peer->ask(message::AskMemory{device}));
    return {};
  }

  static constexpr Id device = 100;
  static constexpr Id memory = 101;
  static constexpr Id module = 102;
  static constexpr Id kernel = 103;
  static constexpr Id graph = 104;
  static constexpr Id spare = 105;

  std::jthread serving;
  std::shared_ptr<client::Health> health =
      std::make_shared<client::Health>(std::make_shared<ErrorLog>(std::make_shared<Reporter>(ErrorHandler())));
  std::shared_ptr<client::Peer> peer;
  std::unique_ptr<client::Lane> lane;
  Address at = 0;
};

TEST_CASE_FIXTURE(Talk, "a command stays within one buffer, whatever its sizes wrap to") {
  CHECK(run(message::Fill{{512}, {at}, word}).has_value());
  for (const Address address : {at - 4, at + 4, Address{0}, address_of(this), last_address - 3}) {
    CHECK(run(message::Fill{{512}, {address}, word}).has_error());
    CHECK(run(message::Download{{512}, {address}}).has_error());
    CHECK(run(message::Copy{{512}, {address}, {at}}).has_error());
  }
  constexpr std::size_t half = std::size_t{1} << 63U;
  CHECK(fails(run(message::Fill{{4, 3}, {at, half}, word}), Errc::invalid_argument, "pitches"));
  CHECK(fails(run(message::Fill{{4, 2, half + 1}, {at, 4, 8}, word}), Errc::invalid_argument, "pitches"));
  CHECK(fails(run(message::Fill{{4, 0}, {at, 4}, word}), Errc::invalid_argument, "pitches"));
  CHECK(fails(run(message::Fill{{6}, {at}, word}), Errc::invalid_argument, "pattern"));
  CHECK(fails(run(message::Fill{{4}, {at}, {}}), Errc::invalid_argument, "pattern"));
  CHECK(fails(run(message::Copy{{8}, {at}, {at + 4}}), Errc::invalid_argument, "overlap"));
  CHECK(fails(run(message::Upload{{8}, {at}}, word), Errc::size_mismatch));
  CHECK(run(message::Copy{{4, 8}, {at, 8}, {at + 4, 8}}).has_value());
}

TEST_CASE_FIXTURE(Talk, "every command that failed is counted at the next wait, and the stream goes on") {
  for (int i = 0; i < 3; ++i) give(message::Wait{spare});
  CHECK(fails(run(message::Upload{{4}, {at}}, word), Errc::invalid_argument, "3 earlier commands failed"));
  CHECK(wait().has_value());
}

TEST_CASE_FIXTURE(Talk, "a failure that another stream's wait has taken still fails the wait of its own") {
  give(message::Wait{spare});
  lane->settle();
  const client::Lane other(lane->site(), 0);
  CHECK(fails(health->take_late(&other.track()->failures()), Errc::invalid_argument, "no mark"));
  CHECK(health->take_late(&other.track()->failures()).has_value());
  CHECK(fails(wait(), Errc::invalid_argument, "no mark"));
  CHECK(wait().has_value());
}

TEST_CASE_FIXTURE(Talk, "a wait gives its own stream's failure first, and then the words of the others'") {
  client::Lane other(lane->site(), 0);
  other.give(other.order_of(message::Wait{spare}));
  other.settle();
  const Status both = run(message::Upload{{8}, {at}}, word);
  CHECK(fails(both, Errc::size_mismatch, "came with 4"));
  CHECK(fails(both, Errc::size_mismatch, "no mark"));
  CHECK(wait().has_value());
  CHECK(fails(health->take_late(&other.track()->failures()), Errc::invalid_argument, "no mark"));
}

TEST_CASE_FIXTURE(Talk, "a graph does not run with a launch whose change was refused") {
  const message::LaunchStep step{load_counter()};
  REQUIRE(instantiate({{step, {}}}).has_value());
  message::LaunchStep unknown = step;
  unknown.launch.kernel = spare;
  CHECK(run(message::Update{graph, 0, unknown}).has_error());
  CHECK(fails(run(message::Replay{graph}), Errc::invalid_argument, "was refused"));
  CHECK(run(message::Update{graph, 0, step}).has_value());
  CHECK(run(message::Replay{graph}).has_value());
}

TEST_CASE_FIXTURE(Talk, "a loop on the client ends when its body is refused") {
  REQUIRE(run(message::Upload{{4}, {at}}, word).has_value());
  const auto* flag = reinterpret_cast<const std::uint32_t*>(pointer_to(at));
  client::perform(*lane, client::Loop{flag, true, {{message::Replay{spare}}}});
  CHECK(fails(wait(), Errc::invalid_argument, "an earlier command failed"));
}

TEST_CASE_FIXTURE(Talk, "a copy through the client writes nothing that its source refused to give") {
  client::Lane source(lane->site(), 0);
  client::relay(source, *lane, {pointer_to(4096), pointer_to(at), 4, MemoryKind::device, MemoryKind::device});
  CHECK(fails(wait(), Errc::backend_failed, "refused to read"));
  CHECK(lane->track()->sent() == 0);
}

TEST_CASE_FIXTURE(Talk, "a launch is checked against the server's own reading of the kernel") {
  const message::Launch sound = load_counter();
  CHECK(run(sound).has_value());
  message::Launch launch = sound;
  launch.arguments = word;
  CHECK(fails(run(launch), Errc::argument_mismatch, "count(u64)"));
  launch = sound;
  launch.block = {1U << 31U, 2, 1};
  CHECK(fails(run(launch), Errc::invalid_argument, "block"));
  launch = sound;
  launch.kernel = memory;
  CHECK(fails(run(launch), Errc::invalid_argument, "no kernel"));
  CHECK(fails(peer->ask(message::AskOccupancy{kernel, 0, 0}), Errc::invalid_argument));
}

TEST_CASE_FIXTURE(Talk, "a module is PTX or a cubin, and is never compiled") {
  constexpr std::string_view source = "#include \"absent.h\"\n__global__ void k() {}";
  CHECK(fails(load(source, module, true), Errc::compile_failed, "not a cubin"));
  const Status as_ptx = load(source);
  CHECK(fails(as_ptx, Errc::compile_failed));
  CHECK(fails(load("!<thin>\nabsent.o"), Errc::unsupported, "was given as PTX"));
}

TEST_CASE("what is released while it is in use lasts until the work has run, and no longer") {
  for (const bool check : {false, true}) {
    const Talk talk(check);
    const message::Launch launch = talk.load_counter();
    const Address total = talk.peer->ask(message::FindVariable{Talk::module, "total"})->address;
    talk.instantiate({{message::Fill{{512}, {talk.at}, word}}, {message::LaunchStep{launch}, {0}}}).value();
    for (int i = 0; i < 100; ++i) {
      talk.give(message::Replay{Talk::graph});
      talk.give(message::Copy{{4}, {talk.at}, {total}});
    }
    talk.peer->tell(message::Release{Talk::memory});
    CHECK(fails(talk.run(message::Replay{Talk::graph}), Errc::out_of_range));
    for (const Id id : {Talk::kernel, Talk::module, Talk::graph}) talk.peer->tell(message::Release{id});
    CHECK(fails(talk.run(message::Fill{{4}, {total}, word}), Errc::out_of_range));
    CHECK(talk.peer->ask(message::Allocate{Talk::device, Talk::spare, 4 * page}).has_value());
  }
}

TEST_CASE_FIXTURE(Talk, "the limit on memory counts allocations, pages, arrays and variables") {
  CHECK(peer->ask(message::AskMemory{device})->total == 4 * page);
  CHECK(fails(peer->ask(message::Allocate{device, spare, 4 * page}), Errc::out_of_memory, "limit for a client"));
  CHECK(fails(peer->ask(message::Allocate{device, spare, last_address}), Errc::out_of_memory));
  CHECK(fails(peer->ask(message::CreateArray{device, spare, {Geometry::plane, {}, {2048, 1024, 1}}}),
              Errc::out_of_memory));
  CHECK(fails(load(".version 7.0\n.target sm_75\n.address_size 64\n.global .b8 big[8388608];"), Errc::out_of_memory));

  const Address tract = peer->ask(message::ReserveAddresses{device, spare, 8 * page})->address;
  const auto back = [&](Id id, message::Range range) { return peer->ask(message::BackAddresses{spare, id, range}); };
  CHECK(fails(back(200, {tract, 4 * page}), Errc::out_of_memory));
  CHECK(back(200, {tract, 2 * page}).has_value());
  for (const Address address : {tract + page, tract + (8 * page), tract + (4 * page) + 1, at}) {
    CHECK(fails(back(201, {address, page}), Errc::invalid_argument));
  }
}

TEST_CASE_FIXTURE(Talk, "a graph's steps must nest, and wait only for earlier ones of their body") {
  const message::Step join{};
  const auto condition = [&](std::uint32_t length) { return message::Step{message::Condition{at, false, length}}; };
  CHECK(fails(instantiate({{{}, {0}}}), Errc::invalid_argument, "cannot wait"));
  CHECK(fails(instantiate({join, {{}, {0, 0}}}), Errc::invalid_argument, "cannot wait"));
  CHECK(fails(instantiate({join, condition(1), {{}, {0}}}), Errc::invalid_argument, "cannot wait"));
  CHECK(fails(instantiate({condition(1), condition(1), join}), Errc::invalid_argument, "does not fit"));
  CHECK(fails(instantiate({{message::Condition{at + 1}}}), Errc::invalid_argument, "aligned"));
  CHECK(fails(instantiate({{message::Condition{at + 512}}}), Errc::out_of_range));
  CHECK(instantiate({condition(2), condition(1), join, {{}, {0}}}).has_value());
  CHECK(fails(run(message::Update{graph, 0, {load_counter()}}), Errc::invalid_argument, "no such launch"));
}

TEST_CASE_FIXTURE(Talk, "a copy of texels stays within its array") {
  const TexelLayout layout{Geometry::volume, {}, {4, 4, 4}};
  peer->ask(message::CreateArray{device, spare, layout}).value();
  const auto copy = [&](message::Box box, Address offset, std::size_t row_pitch = 16) {
    return run(message::Copy{box, {at, 16, 64}, {offset, row_pitch, 64, spare}});
  };
  CHECK(copy({16, 4, 4}, 0).has_value());
  for (const Address offset : {Address{4}, Address{16}, Address{64}, last_address - 3}) {
    CHECK(fails(copy({16, 4, 4}, offset), Errc::out_of_range));
  }
  CHECK(fails(copy({4}, 2), Errc::out_of_range));
  CHECK(fails(copy({16, 2}, 0, 32), Errc::out_of_range));
  CHECK(fails(run(message::Copy{{16, 4, 4}, {at + 512, 16, 64}, {0, 16, 64, spare}}), Errc::out_of_range));
  const TextureDescription larger{.layout = {Geometry::volume, {}, {8, 4, 4}}, .array = spare, .count_z = 4};
  CHECK(fails(peer->ask(message::CreateTexture{device, 200, larger}), Errc::invalid_argument, "another layout"));
}

TEST_CASE("a breach of the protocol ends the session, with the reason") {
  const auto ends_with = [](const char* reason, auto make_letter) {
    const Talk talk;
    talk.peer->post(make_letter(talk.at));
    return fails(talk.ping(), Errc::disconnected, reason);
  };
  CHECK(ends_with("no message of kind", [](Address) { return letter_of(message::Reached{}); }));
  CHECK(ends_with("no stream", [](Address) { return letter_of(message::Command<message::Wait>{Talk::memory}); }));
  CHECK(ends_with("taken", [](Address) { return letter_of(message::CreateStream{Talk::device, Talk::memory}); }));
  CHECK(ends_with("can be born", [](Address at) { return letter_of(message::Born{Talk::memory, {at, 4}}); }));
  CHECK(ends_with("can be born", [](Address at) { return letter_of(message::Born{Talk::memory, {at + 512, 513}}); }));
  CHECK(ends_with("over the limits", [](Address) { return letter_of(message::Hello{}, largest_piece + 1); }));
}

TEST_CASE_FIXTURE(Talk, "a stream past the limit fails its commands, and hangs no wait") {
  for (Id id = 1000; id < 1000 + server::most_streams; ++id) peer->tell(message::CreateStream{device, id});
  lane = std::make_unique<client::Lane>(lane->site(), 0);
  CHECK(fails(run(message::Fill{{4}, {at}, word}), Errc::out_of_memory, "4096 streams"));
  CHECK(fails(run(message::Fill{{4}, {at}, word}), Errc::out_of_memory, "an earlier command failed"));
}

/// A client with a download under way, and a server that says what it is told to.
struct Misled {
  Misled() { lane.download({pointer_to(4096), target.data(), word.size(), MemoryKind::device, MemoryKind::pinned}); }

  template <class Message>
  void say(const Message& message, Bytes data = {}) {
    outbox.send(letter_of(message, data.size()), data);
  }

  /// How the connection ends, once the client has heard all that was said.
  [[nodiscard]] Status end() {
    say(message::Farewell{"all is said"});
    peer->wait_until([] { return false; });
    return peer->status();
  }

  static constexpr Position downloaded = command_weight + word.size();

  std::array<std::byte, 2 * word.size()> target{};
  std::array<std::unique_ptr<PairedChannel>, 2> ends = PairedChannel::make_pair();
  Outbox outbox{*ends[1]};
  std::shared_ptr<client::Peer> peer = client::Peer::start(std::move(ends[0]), Printer({})).value();
  client::Lane lane{std::make_shared<client::Site>(peer, 100, nullptr, false), 0};
};

TEST_CASE_FIXTURE(Misled, "a server writes only what a download asked for, while that is under way") {
  const std::array<std::byte, 8> longer{std::byte{1}};
  const char* reason = "not asked for";
  SUBCASE("more bytes") { say(message::Downloaded{lane.id(), downloaded}, longer); }
  SUBCASE("another position") { say(message::Downloaded{lane.id(), downloaded + 1}, word); }
  SUBCASE("another stream") { say(message::Downloaded{lane.id() + 1, downloaded}, word); }
  SUBCASE("after its end") {
    say(message::Reached{lane.id(), downloaded});
    say(message::Downloaded{lane.id(), downloaded}, word);
  }
  SUBCASE("an end for downloads that are yet to come") {
    say(message::Reached{lane.id(), downloaded + 1});
    reason = "not given";
  }
  CHECK(fails(end(), Errc::disconnected, reason));
  CHECK(target == decltype(target){});
}

TEST_CASE("a lost server fails all later calls, and is reported only if none of them returned it") {
  const Error loss(Errc::disconnected, "lost it");
  for (const bool is_returned : {false, true}) {
    int reports = 0;
    ErrorLog errors(std::make_shared<Reporter>([&](const Error&) { ++reports; }));
    errors.unobserved(loss);
    if (is_returned) errors.returned(loss);
    errors.unobserved(loss);
    errors.report_unknown_fault();
    CHECK(reports == (is_returned ? 0 : 1));
    CHECK(fails(errors.admit("allocate"), Errc::disconnected));
  }
}

TEST_CASE("what a driver writes to standard error is sent as such") {
  const auto [near, far] = PairedChannel::make_pair();
  Outbox outbox(*far);
  {
    server::Output output(outbox, stderr);
    output.capture().value();
    static_cast<void>(std::fputs("it failed", stderr));
  }
  Inbox inbox(*near);
  REQUIRE(inbox.next().value() == message::Printed::kind);
  const auto printed = decode<message::Printed>(inbox.record()).value();
  CHECK(printed.text == "it failed");
  CHECK(printed.is_error);
}

}  // namespace
}  // namespace gpux::detail::remote
