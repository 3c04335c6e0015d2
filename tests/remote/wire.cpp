// The encoding of messages, which is a promise for ever.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/remote/wire/graph_messages.hpp>
#include <gpux/remote/wire/mail.hpp>
#include <gpux/remote/wire/texture_messages.hpp>

#include "support/fails.hpp"
#include "support/memory_channel.hpp"

namespace gpux::detail::remote {
namespace {

using test::fails;
using test::MemoryChannel;

std::string in_hex(const Letter& letter) {
  std::string text;
  for (const std::byte byte : letter) {
    for (const std::byte digit : {byte >> 4U, byte & std::byte{15}})
      text += "0123456789abcdef"[static_cast<int>(digit)];
  }
  return text;
}

/// Past the kind and the two sizes.
Bytes record_of(const Letter& letter) { return Bytes(letter).subspan(10); }

TEST_CASE("a message has the bytes that the protocol's page gives") {
  const std::array pattern{std::byte{0xAB}};
  CHECK(in_hex(letter_of(message::Command<message::Fill>{7, {{16}, {0x1000}, pattern}})) ==
        "8500"
        "00000000"
        "4d000000"
        "0700000000000000"
        "18000000"
        "1000000000000000"
        "0100000000000000"
        "0100000000000000"
        "20000000"
        "0010000000000000"
        "0000000000000000"
        "0000000000000000"
        "0000000000000000"
        "01000000"
        "ab");
}

template <class Enum>
bool count_up(std::initializer_list<Enum> all, int first = 0) {
  return std::ranges::all_of(all, [&](Enum each) { return static_cast<int>(each) == first++; });
}

TEST_CASE("enumerators keep their numbers, so new ones go at the end") {
  CHECK(count_up({Errc::invalid_argument, Errc::argument_mismatch, Errc::size_mismatch, Errc::out_of_range,
                  Errc::expired, Errc::not_permitted, Errc::not_ready, Errc::not_found, Errc::out_of_memory,
                  Errc::unsupported, Errc::compile_failed, Errc::kernel_fault, Errc::callback_failed, Errc::no_driver,
                  Errc::io_failed, Errc::backend_failed, Errc::disconnected, Errc::access_denied},
                 1));
  CHECK(count_up({FaultKind::out_of_bounds, FaultKind::misaligned, FaultKind::uninitialized, FaultKind::race,
                  FaultKind::stream_race, FaultKind::barrier, FaultKind::deadlock, FaultKind::assertion,
                  FaultKind::trap, FaultKind::stack_overflow, FaultKind::illegal_instruction, FaultKind::time_limit}));
  CHECK(count_up({Finding::Action::execute, Finding::Action::read, Finding::Action::write, Finding::Action::update,
                  Finding::Action::wait}));
  CHECK(count_up({Feature::cooperative_launch, Feature::stream_priorities, Feature::registered_memory,
                  Feature::read_only_registered_memory, Feature::managed_memory, Feature::concurrent_managed_memory,
                  Feature::driver_pool, Feature::mapped_memory}));
  CHECK(count_up({Reuse::never, Reuse::after_work, Reuse::same_bounds, Reuse::in_order}));
  CHECK(count_up({ChannelType::u8, ChannelType::s8, ChannelType::u16, ChannelType::s16, ChannelType::u32,
                  ChannelType::s32, ChannelType::f16, ChannelType::f32}));
  CHECK(count_up({Geometry::line, Geometry::plane, Geometry::volume, Geometry::lines, Geometry::planes, Geometry::cube,
                  Geometry::cubes, Geometry::linear, Geometry::pitched}));
  CHECK(count_up({Filter::point, Filter::linear}));
  CHECK(count_up({AddressMode::clamp, AddressMode::border, AddressMode::wrap, AddressMode::mirror}));
}

TEST_CASE("an error arrives as it was, with its kind and its finding") {
  const Finding finding{FaultKind::race,
                        {{Finding::Action::write, 4, "add", Dim3(1, 2, 3), Dim3(4), "a.cu", 5, 6, "st"}, {}},
                        Finding::Memory{"buffer", 128, -4, 2}};
  for (const Error& error : {Error(Errc::not_found, "[no] kind", -7), Error::fault(FaultKind::trap, "[trap] it", 719),
                             Error::fault(finding, "two\nlines"), Error(Errc::kernel_fault, "of no kind")}) {
    const Letter letter = letter_of(message::Failed{1, Failure::of(error)});
    CHECK(decode<message::Failed>(record_of(letter))->failure.error() == error);
  }
}

struct OlderRange {
  Address address = 0;
  void fields(auto& list) { list(address); }
};

struct OlderBorn {
  static constexpr message::Kind kind = message::Born::kind;
  Id memory = 0;
  OlderRange range{};
  int newer = 5;
  void fields(auto& list) { list(memory, range, newer); }
};

TEST_CASE("a record may grow at its end, within another too") {
  const auto older = decode<OlderBorn>(record_of(letter_of(message::Born{1, {2, 3}}))).value();
  CHECK(older.range.address == 2);
  CHECK(older.newer == 5);
  const auto newer = decode<message::Born>(record_of(letter_of(OlderBorn{1, {2}, 9}))).value();
  CHECK(newer.range.address == 2);
  CHECK(newer.range.bytes == 0);
}

TEST_CASE("a damaged message is refused, or else reads as one that can be written and read again") {
  const std::array<std::byte, 5> arguments{};
  const Letter sound = letter_of(message::Instantiate{
      1, 2, {}, {{message::LaunchStep{{3, {1, 2, 3}, {4, 5, 6}, 7, true, arguments}}}, {message::Condition{8}, {0}}}});
  CHECK(letter_of(decode<message::Instantiate>(record_of(sound)).value()) == sound);
  std::mt19937 random(9);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    Letter letter = sound;
    letter[10 + (random() % (letter.size() - 10))] = static_cast<std::byte>(random());
    if (round % 4 == 0) letter.resize(10 + (random() % (letter.size() - 10)));
    const auto read = decode<message::Instantiate>(record_of(letter));
    refused += read ? 0 : 1;
    if (!read) continue;
    const Letter again = letter_of(*read);
    REQUIRE(letter_of(decode<message::Instantiate>(record_of(again)).value()) == again);
  }
  CHECK(refused > 500);
}

TEST_CASE("messages of any size cross frames, and data that nobody takes is skipped") {
  MemoryChannel sender({});
  Outbox outbox(sender);
  const std::vector<std::byte> data(largest_piece, std::byte{3});
  const std::string text(3 * smallest_frame_limit, 'x');
  outbox.post(letter_of(message::Printed{text}));
  outbox.send(letter_of(message::Downloaded{1, 2}, data.size()), data);
  outbox.send(letter_of(message::Downloaded{3, 4}, data.size()), data);

  MemoryChannel receiver(sender.output());
  Inbox inbox(receiver);
  CHECK(inbox.next().value() == message::Printed::kind);
  CHECK((decode<message::Printed>(inbox.record())->text == text));
  inbox.next().value();
  inbox.next().value();
  CHECK(decode<message::Downloaded>(inbox.record())->stream == 3);
  std::vector<std::byte> arrived(inbox.data_bytes());
  inbox.take_data(arrived).value();
  CHECK((arrived == data));
  CHECK(fails(inbox.next(), Errc::disconnected));
}

}  // namespace
}  // namespace gpux::detail::remote
