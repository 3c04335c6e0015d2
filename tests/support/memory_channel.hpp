// A channel that receives given bytes and keeps what is sent, for tests and fuzzers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include <gpux/remote/link/channel.hpp>

namespace gpux::test {

class MemoryChannel final : public detail::remote::Channel {
  using Bytes = detail::remote::Bytes;

 public:
  /// `input` holds frames with their sizes, and must outlive this. A read gives at most `step` bytes of it.
  explicit MemoryChannel(Bytes input, std::size_t limit = detail::remote::smallest_frame_limit,
                         std::size_t step = std::numeric_limits<std::size_t>::max())
      : Channel("the peer", limit), input_(input), step_(step) {}

  /// The frames that were sent, with their sizes. No thread may be sending.
  [[nodiscard]] const std::vector<std::byte>& output() const { return output_; }

 private:
  Status write(std::span<const Bytes> pieces) override {
    for (const Bytes piece : pieces) output_.insert(output_.end(), piece.begin(), piece.end());
    return {};
  }

  Expected<std::size_t> read_some(std::span<std::byte> into) override {
    if (input_.empty()) return Error(Errc::disconnected, "it closed the connection");
    const std::size_t count = std::min({into.size(), input_.size(), step_});
    std::ranges::copy(input_.first(count), into.begin());
    input_ = input_.subspan(count);
    return count;
  }

  void interrupt() override {}

  Bytes input_;
  std::size_t step_;
  std::vector<std::byte> output_;
};

}  // namespace gpux::test
