// A library that works on another's objects.
#include "user.hpp"

#include <system_error>

namespace {

gpux::Expected<gpux::Buffer<float>> times_three(gpux::Stream<>& stream, const gpux::Kernel<>& saxpy,
                                                const gpux::Span<float>& x) {
  GPUX_TRY(auto y, stream.upload(x));
  GPUX_TRY(stream.launch(saxpy, gpux::cover(x.size(), 32), 2.0F, x, y, static_cast<int>(x.size())));
  return y;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const guest::User* find_user() {
  static const guest::User user{
      .load = [](const gpux::Device<>& device, const char* path) { return device.load(gpux::Source::file(path)); },
      .times_three = times_three,
      .add_node = [](gpux::Graph<>& graph, const gpux::GraphNodes& after) { return graph.add_empty(after); },
      .memory = [](const gpux::Device<>& device) { return device.memory(); },
      .code_of = [](const gpux::Error& error) -> std::error_code { return error.code(); },
      .take_value = [](const gpux::Status& status) { status.value(); },
      .drop = [](gpux::Buffer<float>) {},  // NOLINT(performance-unnecessary-value-param): it ends here
  };
  return &user;
}
