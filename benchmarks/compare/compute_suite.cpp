#include "suite.hpp"

namespace gpux::bench {

std::vector<Workload> compute_suite() {
  using enum Array::Role;
  using enum Array::Element;
  const std::filesystem::path typical = Workload().folder / "typical";
  // clang-format off
  return {
      {"sgemm", {64, 64, 1}, {16, 16, 1}, {}, {
          1024,  // n
          Array{"a", in, f32, 1'048'576, -1, 1},
          Array{"b", in, f32, 1'048'576, -1, 1},
          Array{"c", out, f32, 1'048'576},
      }},
      {"nbody", {128, 1, 1}, {128, 1, 1}, {}, {
          16'384,  // n
          0.01F,  // eps2
          Array{"pos", in, f32, 65'536, 0, 1},
          Array{"acc", out, f32, 65'536},
      }},
      {"mandelbrot", {72, 48, 1}, {16, 16, 1}, {}, {
          1152,  // w
          768,  // h
          2048,  // limit
          -2.0F,  // x0
          -1.0F,  // y0
          0.0026F,  // step
          Array{"out", out, i32, 884'736},
      }},
      {"coulomb", {1024, 1, 1}, {128, 1, 1}, {}, {
          131'072,  // n
          400,  // charges
          Array{"charge", in, f64, 1200, 0, 1},
          Array{"out", out, f64, 131'072},
      }, typical},
      {"hash", {8192, 1, 1}, {256, 1, 1}, {}, {
          2'097'152,  // n
          128,  // rounds
          Array{"in", in, u32, 2'097'152, 0, 4'000'000'000},
          Array{"out", out, u32, 2'097'152},
      }, typical},
  };
  // clang-format on
}

}  // namespace gpux::bench
