// A library that opens a device, and hands its objects and errors to another.
#include <cstdio>
#include <system_error>
#include <utility>
#include <vector>

#include "user.hpp"

namespace {

using guest::User;
using Values = std::vector<float>;

bool shares_objects(const User& user, gpux::Stream<>& stream) {
  const gpux::Kernel<> saxpy = user.load(stream.device(), "saxpy.ptx")->kernel("saxpy").value();
  gpux::Buffer<float> x = stream.upload(Values{1, 2, 3}).value();
  const gpux::Span<float> of_x = x;
  const gpux::Buffer<float> y = user.times_three(stream, saxpy, x).value();
  user.drop(std::move(x));
  return stream.download(y).value() == Values{3, 6, 9} && stream.download(of_x).error().code() == gpux::Errc::expired;
}

bool shares_error_codes(const User& user, gpux::Stream<>& stream) {
  const gpux::Error error = user.load(stream.device(), "absent.ptx").error();
  return error.code() == gpux::Errc::not_found && user.code_of(error) == gpux::Errc::not_found;
}

bool shares_exceptions(const User& user, gpux::Stream<>&) {
  const gpux::Error error(gpux::Errc::unsupported, "thrown there");
  try {
    user.take_value(error);
  } catch (const gpux::Exception& exception) {
    return exception.error() == error;
  }
  return false;
}

bool knows_of_callbacks(const User& user, gpux::Stream<>& stream) {
  bool is_refused = false;
  const auto call_device = [&, device = stream.device()](const gpux::Status&) {
    const auto memory = user.memory(device);
    is_refused = !memory && memory.error().code() == gpux::Errc::not_permitted;
  };
  return stream.add_callback(call_device) && stream.sync() && is_refused && user.memory(stream.device());
}

bool builds_one_graph(const User& user, gpux::Stream<>& stream) {
  gpux::Graph<> graph = stream.device().create_graph().value();
  const gpux::GraphNode first = graph.add_empty({}).value();
  const gpux::GraphNode second = user.add_node(graph, {first}).value();
  return first != second && graph.add_empty({first, second}) && stream.launch(graph.instantiate().value());
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int count_failures(const User* user) {
  gpux::Stream<> stream = gpux::Platform<>::open()->device(0)->create_stream().value();
  int failures = 0;
  const auto check = [&](const char* name, bool (*holds)(const User&, gpux::Stream<>&)) {
    const bool is_right = holds(*user, stream);
    std::printf("%s: %s\n", name, is_right ? "right" : "WRONG");
    failures += is_right ? 0 : 1;
  };
  check("objects", shares_objects);
  check("error codes", shares_error_codes);
  check("exceptions", shares_exceptions);
  check("callbacks", knows_of_callbacks);
  check("graphs", builds_one_graph);
  return failures;
}
