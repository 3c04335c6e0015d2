// The step of the random calls that does what it must not. The reference stays as it is, since misuse harms nothing.
#pragma once

#include <cstddef>

#include "load/holdings.hpp"

namespace gpux::test::load {

/// It also spares each round the making of a CUDA context.
inline const Buffer<unsigned>& foreign_buffer() {
  static const auto buffer = allocate<unsigned>(Platform<>::open().value().device(0).value(), 1).value();
  return buffer;
}

inline void misuse(Holdings& my) {
  const Part part = my.any_part();
  const Span<unsigned> span = part.span();
  Stream<>& stream = my.stream();
  const auto expect = [&](Errc code, const char* what, const auto& result) {
    my.verdict.expect_error(result, code, what);
  };
  switch (my.below(12)) {
    case 0: expect(Errc::size_mismatch, "a copy of another size", stream.copy(Words(part.count + 1), span)); break;
    case 1: expect(Errc::out_of_range, "a slice past the end", stream.fill(span.first(part.count + 1), 0U)); break;
    case 2: expect(Errc::invalid_argument, "another device's buffer", stream.fill(foreign_buffer(), 0U)); break;
    case 3: expect(Errc::expired, "an empty event", stream.wait(Event<>())); break;
    case 4: expect(Errc::not_found, "an absent kernel", my.program.kernel("absent")); break;
    case 5: expect(Errc::compile_failed, "bad PTX", my.device.load(Source::ptx(".version 7.0 {"))); break;
    case 6: expect(Errc::out_of_memory, "16 TiB", allocate<unsigned>(stream, std::size_t{1} << 42U)); break;
    case 7: expect(Errc::argument_mismatch, "a double", stream.launch(my.stir, part.shape(), nullptr, 0U, 1.0)); break;
    case 8:
      expect(Errc::invalid_argument, "a large block", stream.launch(my.stir, {.block = 2048}, nullptr, 0U, 0U));
      break;
    case 9: {
      const Span<unsigned> dangling = allocate<unsigned>(stream, part.count).value().first(part.count);
      expect(Errc::expired, "a span of a dropped buffer", stream.copy(dangling, span));
      break;
    }
    case 10:
      expect(Errc::not_permitted, "a sync in a capture", stream.capture([&]() -> Status {
        GPUX_TRY(const auto temporary, stream.upload(span));
        GPUX_TRY(stream.fill(span, 0U));
        return stream.sync();
      }));
      break;
    default:
      my.call([&judge = my.verdict, device = my.device] {
        judge.expect_error(device.sync(), Errc::not_permitted, "a sync in a callback");
      });
  }
}

}  // namespace gpux::test::load
