// Spreads heat over a square plate whose rows are split among MPI ranks, with one device each, and checks that the
// result has the same bits as one device's. Run it in the source root.
//
//   mpiexec -n 4 mpi_heat [POINTS_A_SIDE [STEPS]]
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <utility>
#include <vector>

#include <mpi.h>

#include <gpux/gpux.hpp>

namespace {

using Floats = std::vector<float>;
using Diffuse = gpux::TypedKernel<void(const float*, float*, int, int)>;

/// Some rows of the plate.
struct Band {
  int side;
  int first;
  int rows;

  /// Where there are more ranks than rows, the last have none.
  static Band of(int rank, int ranks, int side) {
    const int longer = side % ranks;
    return {side, (rank * (side / ranks)) + std::min(rank, longer), (side / ranks) + (rank < longer ? 1 : 0)};
  }

  [[nodiscard]] std::size_t points_in(int count) const {
    return static_cast<std::size_t>(count) * static_cast<std::size_t>(side);
  }

  /// In a buffer of the band, rows 0 and `rows + 1` are the halo: copies of the neighbours' edges.
  [[nodiscard]] gpux::Span<float> slice(const gpux::Buffer<float>& buffer, int row, int count = 1) const {
    return buffer.subspan(points_in(row), points_in(count));
  }

  /// With the halo. Beyond the plate it is always zero.
  [[nodiscard]] Floats initial_heat() const {
    Floats heat;
    heat.reserve(points_in(rows + 2));
    for (int y = first - 1; y <= first + rows; ++y) {
      for (int x = 0; x < side; ++x) heat.push_back(y < 0 || y == side ? 0 : static_cast<float>((x * y + x + y) % 101));
    }
    return heat;
  }
};

/// A band on a device, in two buffers that take turns.
struct Plate {
  Band band;
  Diffuse diffuse;
  gpux::Buffer<float> now;
  gpux::Buffer<float> next;

  static gpux::Expected<Plate> create(gpux::Stream<>& stream, const Diffuse& diffuse, const Band& band) {
    const Floats heat = band.initial_heat();
    GPUX_TRY(auto now, stream.upload(heat));
    GPUX_TRY(auto next, stream.upload(heat));
    return Plate{band, diffuse, std::move(now), std::move(next)};
  }

  /// Computes `count` rows of `next`.
  gpux::Status advance(gpux::Stream<>& stream, int row, int count) const {
    if (count <= 0) return {};
    return stream.launch(diffuse, gpux::cover({band.side, count}, {32, 8}), band.slice(now, row - 1, count + 2),
                         band.slice(next, row, count), band.side, count);
  }
};

/// Trades a band's edges for its neighbours'. They go through pinned memory, so MPI need not know about GPUs.
struct Halo {
  int above;
  int below;
  gpux::HostBuffer<float> sent;  // Each has the upper row, then the lower.
  gpux::HostBuffer<float> received;

  static gpux::Expected<Halo> create(const gpux::Device<>& device, const Band& band, int rank) {
    GPUX_TRY(auto sent, gpux::allocate_pinned<float>(device, band.points_in(2)));
    GPUX_TRY(auto received, gpux::allocate_pinned<float>(device, band.points_in(2)));
    std::ranges::fill(received, 0.0F);  // Nothing comes from MPI_PROC_NULL.
    return Halo{band.first > 0 ? rank - 1 : MPI_PROC_NULL,
                band.first + band.rows < band.side ? rank + 1 : MPI_PROC_NULL, std::move(sent), std::move(received)};
  }

  gpux::Status exchange(gpux::Stream<>& stream, const Band& band, const gpux::Buffer<float>& heat) {
    const std::size_t row = band.points_in(1);
    GPUX_TRY(stream.copy(band.slice(heat, 1), sent.first(row)));
    GPUX_TRY(stream.copy(band.slice(heat, band.rows), sent.last(row)));
    GPUX_TRY(stream.sync());  // Now `sent` is written, and the last step has read `received`.
    MPI_Sendrecv(sent.data(), band.side, MPI_FLOAT, above, 0, received.data() + row, band.side, MPI_FLOAT, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(sent.data() + row, band.side, MPI_FLOAT, below, 0, received.data(), band.side, MPI_FLOAT, above, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    GPUX_TRY(stream.copy(received.first(row), band.slice(heat, 0)));
    return stream.copy(received.last(row), band.slice(heat, band.rows + 1));
  }
};

/// One stream computes the band's two edges and trades them, while another computes its interior.
gpux::Expected<Floats> solve_band(const gpux::Device<>& device, const Diffuse& diffuse, const Band& band, int rank,
                                  int steps) {
  if (band.rows == 0) return Floats{};
  GPUX_TRY(auto interior, device.create_stream());
  GPUX_TRY(auto edges, device.create_stream({.priority = device.limits().most_urgent_priority}));
  GPUX_TRY(auto interior_done, device.create_event({.timing = false}));
  GPUX_TRY(auto edges_done, device.create_event({.timing = false}));
  GPUX_TRY(auto plate, Plate::create(edges, diffuse, band));
  GPUX_TRY(auto halo, Halo::create(device, band, rank));
  GPUX_TRY(edges.record(edges_done));

  for (int step = 0; step < steps; ++step) {
    GPUX_TRY(interior.wait(edges_done));
    GPUX_TRY(plate.advance(edges, 1, 1));
    if (band.rows > 1) GPUX_TRY(plate.advance(edges, band.rows, 1));
    GPUX_TRY(edges.record(edges_done));

    GPUX_TRY(plate.advance(interior, 2, band.rows - 2));
    GPUX_TRY(interior.record(interior_done));

    GPUX_TRY(halo.exchange(edges, band, plate.next));
    GPUX_TRY(edges.wait(interior_done));
    std::swap(plate.now, plate.next);
  }
  return edges.download(band.slice(plate.now, 1, band.rows));
}

gpux::Expected<Floats> solve_alone(const gpux::Device<>& device, const Diffuse& diffuse, int side, int steps) {
  GPUX_TRY(auto stream, device.create_stream());
  GPUX_TRY(auto plate, Plate::create(stream, diffuse, {.side = side, .first = 0, .rows = side}));
  for (int step = 0; step < steps; ++step) {
    GPUX_TRY(plate.advance(stream, 1, side));
    std::swap(plate.now, plate.next);
  }
  return stream.download(plate.band.slice(plate.now, 1, side));
}

/// The whole plate on rank 0, and nothing on the others.
Floats gather(const Floats& own, int rank, int ranks, int side) {
  std::vector<int> counts;
  std::vector<int> offsets;
  for (int each = 0; each < ranks; ++each) {
    const Band band = Band::of(each, ranks, side);
    counts.push_back(band.rows * side);
    offsets.push_back(band.first * side);
  }
  Floats whole(rank == 0 ? static_cast<std::size_t>(offsets.back() + counts.back()) : 0);
  MPI_Gatherv(own.data(), static_cast<int>(own.size()), MPI_FLOAT, whole.data(), counts.data(), offsets.data(),
              MPI_FLOAT, 0, MPI_COMM_WORLD);
  return whole;
}

/// The ranks of one machine take its devices in turn.
gpux::Expected<gpux::Device<>> own_device() {
  MPI_Comm machine = MPI_COMM_NULL;
  int place = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &place);
  MPI_Comm_free(&machine);
  GPUX_TRY(const auto platform, gpux::Platform<>::open());
  return platform.device(place % std::max(platform.device_count(), 1));
}

gpux::Status simulate(int side, int steps) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  GPUX_TRY(const auto device, own_device());
  GPUX_TRY(const auto program, device.load(gpux::Source::file("examples/heat.ptx")));
  GPUX_TRY(const auto diffuse, gpux::kernel<void(const float*, float*, int, int)>(program, "diffuse"));
  GPUX_TRY(const Floats own, solve_band(device, diffuse, Band::of(rank, ranks, side), rank, steps));
  const Floats together = gather(own, rank, ranks, side);
  if (rank != 0) return {};

  GPUX_TRY(const Floats alone, solve_alone(device, diffuse, side, steps));
  if (std::memcmp(together.data(), alone.data(), alone.size() * sizeof(float)) != 0) {
    return gpux::Error(gpux::Errc::backend_failed, "the ranks' result is not that of one device");
  }
  std::cout << side << " rows, " << steps << " steps, " << ranks << " x " << device.name()
            << ": the same bits as on one device\n";
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const long side = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 256;
  const long steps = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 100;
  if (side < 1 || side > 32'768 || steps < 1 || steps > 1'000'000) {
    std::cerr << "usage: mpi_heat [POINTS_A_SIDE [STEPS]], with 1 to 32768 points and 1 to 1000000 steps\n";
    return 2;
  }

  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);  // gpux has threads, which never call MPI.
  if (const gpux::Status status = simulate(static_cast<int>(side), static_cast<int>(steps)); !status) {
    std::cerr << status.error() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);  // The others would wait for this rank for ever.
  }
  MPI_Finalize();
}
