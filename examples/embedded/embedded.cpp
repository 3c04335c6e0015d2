// Runs a kernel that was compiled when this program was built.
#include <iostream>
#include <vector>

#include <gpux/gpux.hpp>

#include "ramp_ptx.hpp"

int main() {
  const auto device = gpux::Platform<>::open().value().device(0).value();
  const auto program = device.load(gpux::Source::bytes(ramp_ptx, "ramp.ptx")).value();
  auto stream = device.create_stream().value();
  const auto out = gpux::allocate<int>(stream, 4).value();
  stream.launch(program.kernel("ramp<int>").value(), {.grid = 1, .block = out.size()}, out, 3).value();

  const std::vector<int> values = stream.download(out).value();
  for (const int value : values) std::cout << value << '\n';
  return values == std::vector{0, 3, 6, 9} ? 0 : 1;
}
