// Frames, read from and written to memory.
#include <random>
#include <string>
#include <vector>

#include "echo.hpp"
#include "support/memory_channel.hpp"
#include "tools/scratch.hpp"

namespace gpux::test {
namespace {

constexpr std::size_t limit = detail::remote::smallest_frame_limit;

std::string framed(const std::string& text) { return bytes_of({static_cast<std::uint32_t>(text.size())}) + text; }

detail::remote::Bytes view(const std::string& text) { return std::as_bytes(std::span(text)); }

TEST_CASE("frames arrive whole however the stream is cut, and heartbeats do not show") {
  std::mt19937 random(2);
  for (int round = 0; round < 20; ++round) {
    std::vector<std::string> frames(1 + random() % 5);
    MemoryChannel sender({});
    std::string expected;
    std::string input;
    for (std::string& frame : frames) {
      frame.resize(1 + random() % (random() % 2 == 0 ? 20 : limit));
      for (char& byte : frame) byte = static_cast<char>(random());
      const std::size_t split = random() % frame.size();
      REQUIRE(sender.send(view(frame).first(split), view(frame).subspan(split)));
      expected += framed(frame);
      input.append(4 * (random() % 3), '\0').append(framed(frame));
    }
    CHECK(std::ranges::equal(sender.output(), view(expected)));

    MemoryChannel receiver(view(input), limit, std::size_t{1} << random() % 18);
    for (const std::string& frame : frames) CHECK((hear(receiver).value() == frame));
    CHECK(fails(receiver.next_frame(), Errc::disconnected, "lost the peer: it closed"));
  }
}

TEST_CASE("a frame is read in parts, and its rest is dropped") {
  const std::string input = framed("ab" + std::string(9000, 'c')) + framed("d") + framed("e");
  MemoryChannel channel(view(input));
  std::string part(2, ' ');
  CHECK(channel.next_frame().value() == 9002);
  CHECK(channel.receive(std::as_writable_bytes(std::span(part))));
  CHECK(part == "ab");
  CHECK(channel.left() == 9000);
  CHECK(channel.next_frame().value() == 1);
  CHECK(fails(channel.receive(std::as_writable_bytes(std::span(part))), Errc::disconnected, "too soon"));
}

TEST_CASE("a frame that is cut short anywhere is an error") {
  const std::string whole = framed("hello");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    MemoryChannel channel(view(whole).first(size));
    CHECK(fails(hear(channel), Errc::disconnected));
  }
}

TEST_CASE("a frame over the limit is refused by its size alone, and the first error stays") {
  const std::string input = framed(std::string(limit, 'x')) + bytes_of({std::uint32_t{limit + 1}});
  MemoryChannel channel(view(input));
  CHECK(hear(channel)->size() == limit);
  CHECK(fails(channel.next_frame(), Errc::disconnected, "65537 bytes, over the limit of 65536"));
  CHECK(channel.is_closed());
  CHECK(fails(say(channel, "x"), Errc::disconnected, "over the limit of"));

  MemoryChannel sender({});
  CHECK(fails(say(sender, std::string(limit + 1, 'x')), Errc::disconnected, "over the limit"));
  CHECK(sender.output().empty());
}

}  // namespace
}  // namespace gpux::test
