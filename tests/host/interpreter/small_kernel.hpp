// Runs a few statements of PTX on a host device of their own, with one buffer to write to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/gpux.hpp>

#include "support/fails.hpp"

namespace gpux::test {

using Words = std::vector<std::uint32_t>;

/// Its statements start on line 3 of t.ptx, if `before` is one line. They find `tid` (counted through the block),
/// `block`, the address `buffer`, and `mine`, that of the thread's own word.
struct SmallKernel {
  std::string statements;
  std::string before{};
  Launch shape{.grid = 1, .block = 1};
  Words buffer = Words(32);
  int threads = 1;
  bool fast_paths = true;
  std::optional<HostEngine> engine{};
  std::function<void(std::string_view)> on_hand_over{};

  [[nodiscard]] std::string text() const {
    return ".version 8.4 .target sm_90 .address_size 64 " + before +
           "\n.entry k(.param .u64 argument) { .reg .pred p, q; .reg .b16 h; .reg .b32 tid, block, a, b, c, d, i; "
           ".reg .b64 buffer, mine, x, y, z; ld.param.u64 buffer, [argument]; mov.u32 block, %ctaid.x; "
           "mov.u32 a, %tid.z; mov.u32 b, %ntid.y; mov.u32 c, %tid.y; mad.lo.u32 a, a, b, c; mov.u32 b, %ntid.x; "
           "mov.u32 c, %tid.x; mad.lo.u32 tid, a, b, c; mad.lo.u32 a, block, b, tid; mad.wide.u32 mine, a, 4, "
           "buffer;\n" +
           statements + "\n}";
  }
};

/// What the buffer holds afterwards.
inline Expected<Words> run(const SmallKernel& small) {
  const Host::Options options{.threads = small.threads,
                              .engine = small.engine,
                              .internal = {.fast_paths = small.fast_paths, .on_hand_over = small.on_hand_over}};
  const auto device = Platform<Host>::open(options).value().device(0).value();
  auto stream = device.create_stream().value();
  GPUX_TRY(const auto program, device.load(Source::ptx(small.text(), "t.ptx")));
  GPUX_TRY(const auto kernel, program.kernel("k"));
  const auto buffer = stream.upload(small.buffer).value();
  GPUX_TRY(stream.launch(kernel, small.shape, buffer));
  GPUX_TRY(stream.sync());
  return stream.download(buffer);
}

/// Empty if the kernel ran to its end.
inline std::string error_of(const SmallKernel& small) {
  const Expected<Words> result = run(small);
  return result ? "" : result.error().message();
}

template <class WordAt>
Words tabulate(std::uint32_t count, WordAt word_at) {
  Words words;
  for (std::uint32_t i = 0; i < count; ++i) words.push_back(word_at(i));
  return words;
}

/// `count` copies of `pattern`, with each one's number in place of every '#'.
inline std::string numbered(const std::string& pattern, unsigned count) {
  std::string text;
  for (unsigned number = 0; number < count; ++number) {
    for (const char letter : pattern) letter == '#' ? text += std::to_string(number) : text += letter;
  }
  return text;
}

}  // namespace gpux::test
