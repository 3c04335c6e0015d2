// Solves Poisson's equation by conjugate gradients. The whole loop is one graph: the device decides when to stop, and
// the host waits once. Run it in the source root.
//
//   poisson [POINTS_A_SIDE [GRAPH.dot]]
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include <gpux/gpux.hpp>

namespace {

using Doubles = std::vector<double>;

/// As in poisson.cu.
struct Progress {
  double residual = 0;
  double curvature = 0;
  double next_residual = 0;
  double goal = 0;
  int steps = 0;
  int most_steps = 0;
};

struct Solution {
  Doubles values;
  int steps;
};

/// Finds u such that 4 u, less its four neighbours, is `source` at each point.
gpux::Expected<Solution> solve(const Doubles& source, int side, const char* picture) {
  GPUX_TRY(auto platform, gpux::Platform<>::open());
  GPUX_TRY(auto device, platform.device(0));
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(auto program, device.load(gpux::Source::file("examples/poisson.ptx")));
  GPUX_TRY(auto apply, program.kernel("apply"));
  GPUX_TRY(auto step, program.kernel("step"));
  GPUX_TRY(auto turn, program.kernel("turn"));
  GPUX_TRY(auto decide, program.kernel("decide"));

  const int count = side * side;
  double norm = 0;
  for (const double value : source) norm += value * value;
  GPUX_TRY(auto progress,
           stream.upload(std::vector{Progress{.residual = norm, .goal = norm * 1e-20, .most_steps = count}}));
  GPUX_TRY(auto r, stream.upload(source));
  GPUX_TRY(auto u, gpux::allocate<double>(stream, source.size()));
  GPUX_TRY(auto body_stream, device.create_stream());

  GPUX_TRY(auto graph, device.create_graph());
  GPUX_TRY(stream.capture(graph, {}, [&]() -> gpux::Status {
    // These three belong to the graph.
    GPUX_TRY(auto p, stream.upload(r));
    GPUX_TRY(auto q, gpux::allocate<double>(stream, source.size()));
    GPUX_TRY(auto goes_on, gpux::allocate<int>(stream, 1));
    GPUX_TRY(stream.fill(u, 0));
    GPUX_TRY(stream.fill(goes_on, 1));

    GPUX_TRY(auto body, body_stream.capture([&]() -> gpux::Status {
      const gpux::Launch everywhere = gpux::cover(count, 256);
      GPUX_TRY(body_stream.launch(apply, everywhere, p, q, side, progress));
      GPUX_TRY(body_stream.launch(step, everywhere, p, q, u, r, count, progress));
      GPUX_TRY(body_stream.launch(turn, everywhere, r, p, count, progress));
      return body_stream.launch(decide, {.grid = 1, .block = 1}, progress, goes_on);
    }));
    GPUX_TRY(auto before, stream.capture_dependencies());
    GPUX_TRY(auto loop, graph.add_while(before, goes_on, body));
    return stream.set_capture_dependencies({loop});
  }));
  if (picture != nullptr && !(std::ofstream(picture) << graph.to_dot() << std::flush)) {
    return gpux::Error(gpux::Errc::io_failed, std::string("cannot write ") + picture);
  }

  GPUX_TRY(auto runnable, graph.instantiate());
  GPUX_TRY(stream.launch(runnable));
  GPUX_TRY(auto values, stream.download(u));
  GPUX_TRY(auto reached, stream.download(progress));
  return Solution{std::move(values), reached.front().steps};
}

}  // namespace

int main(int argc, char** argv) {
  const long side = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 64;
  if (side < 1 || side > 16384) {
    std::cerr << "usage: poisson [POINTS_A_SIDE [GRAPH.dot]], with 1 to 16384 points\n";
    return 2;
  }

  // On the unit square, x (1 - x) y (1 - y) solves this source exactly, on the grid too.
  const double spacing = 1.0 / static_cast<double>(side + 1);
  const auto bump = [&](long index) { return static_cast<double>((index + 1) * (side - index)) * spacing * spacing; };
  Doubles source;
  Doubles exact;
  for (long y = 0; y < side; ++y) {
    for (long x = 0; x < side; ++x) {
      source.push_back(2 * (bump(x) + bump(y)) * spacing * spacing);
      exact.push_back(bump(x) * bump(y));
    }
  }

  const gpux::Expected<Solution> solution = solve(source, static_cast<int>(side), argc > 2 ? argv[2] : nullptr);
  if (!solution) {
    std::cerr << solution.error() << '\n';
    return 1;
  }
  double error = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) error = std::max(error, std::abs(solution->values[i] - exact[i]));
  std::cout << solution->steps << " steps in one launch; the largest error is " << error << '\n';
  return error < 1e-9 ? 0 : 1;
}
