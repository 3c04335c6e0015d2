// The program of docs/tutorial.md. Run it in the source root.
#include <chrono>
#include <iostream>
#include <numeric>
#include <vector>

#include <gpux/gpux.hpp>
#include <gpux/host.hpp>

namespace {

gpux::Status expect(bool holds, const char* what) {
  return holds ? gpux::Status() : gpux::Error(gpux::Errc::backend_failed, what);
}

gpux::Status tour() {
  GPUX_TRY(auto platform, gpux::Platform<>::open());
  GPUX_TRY(auto device, platform.device(0));
  GPUX_TRY(auto stream, device.create_stream());
  std::cout << "running on " << device.name() << '\n';

  GPUX_TRY(auto program, device.load(gpux::Source::file("examples/tutorial.ptx")));
  GPUX_TRY(auto smooth, gpux::kernel<void(const float*, float*, int)>(program, "smooth"));

  std::vector<float> signal(1000);
  signal[500] = 1024;
  const gpux::Launch shape = gpux::cover(signal.size(), 256);
  GPUX_TRY(auto a, stream.upload(signal));
  GPUX_TRY(auto b, gpux::allocate<float>(stream, signal.size()));
  GPUX_TRY(stream.launch(smooth, shape, a, b, a.size()));
  GPUX_TRY(std::vector<float> once, stream.download(b));
  GPUX_TRY(expect(once[499] == 256 && once[500] == 512, "the peak was not smoothed"));

  const gpux::Status mistake = stream.copy(a.first(10), b.first(20));
  if (!mistake) std::cout << mistake.error().message() << '\n';
  GPUX_TRY(expect(mistake.has_error(), "the mistake was not refused"));

  GPUX_TRY(auto copier, device.create_stream());
  GPUX_TRY(auto smoothed, device.create_event());
  GPUX_TRY(auto snapshot, gpux::allocate_pinned<float>(device, a.size()));
  GPUX_TRY(stream.launch(smooth, shape, b, a, b.size()));
  GPUX_TRY(stream.record(smoothed));
  GPUX_TRY(copier.wait(smoothed));
  GPUX_TRY(copier.copy(a, snapshot));
  GPUX_TRY(stream.launch(smooth, shape, a, b, a.size()));
  GPUX_TRY(copier.sync());
  GPUX_TRY(expect(snapshot[500] == 384, "the snapshot is not that of the second pass"));

  const auto two_passes = [&]() -> gpux::Status {
    GPUX_TRY(stream.launch(smooth, shape, b, a, b.size()));
    return stream.launch(smooth, shape, a, b, a.size());
  };
  GPUX_TRY(auto graph, stream.capture(two_passes));
  GPUX_TRY(auto runnable, graph.instantiate());
  GPUX_TRY(auto timer, stream.scope("smoothing"));
  for (int i = 0; i < 50; ++i) GPUX_TRY(stream.launch(runnable));
  GPUX_TRY(std::chrono::nanoseconds time, timer.elapsed());
  std::cout << "100 passes took " << time.count() / 1000 << " us\n";

  GPUX_TRY(signal, stream.download(b));
  const double sum = std::accumulate(signal.begin(), signal.end(), 0.0);
  return expect(signal[500] < 60 && sum > 1023.9 && sum < 1024.1, "smoothing did not keep the signal's sum");
}

/// On the CPU, whatever the default backend.
gpux::Status overrun() {
  GPUX_TRY(auto platform, gpux::Platform<gpux::Host>::open({.check = true}));
  GPUX_TRY(auto device, platform.device(0));
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(auto program, device.load(gpux::Source::file("examples/tutorial.ptx")));
  GPUX_TRY(auto smooth, program.kernel("smooth"));
  GPUX_TRY(auto a, stream.upload(std::vector<float>(100)));
  GPUX_TRY(auto b, gpux::allocate<float>(stream, 99));
  GPUX_TRY(stream.launch(smooth, gpux::cover(100, 256), a, b, 100));
  const gpux::Status outcome = stream.sync();
  if (!outcome) std::cout << outcome.error().message() << '\n';
  return expect(!outcome && outcome.error().fault_kind() == gpux::FaultKind::out_of_bounds, "no overrun was found");
}

}  // namespace

int main() {
  for (const auto part : {tour, overrun}) {
    if (const gpux::Status status = part(); !status) {
      std::cerr << status.error() << '\n';
      return 1;
    }
  }
}
