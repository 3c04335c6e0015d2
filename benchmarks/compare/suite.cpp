#include "suite.hpp"

namespace gpux::bench {

std::vector<Workload> standard_suite() {
  using enum Array::Role;
  using enum Array::Element;
  // The grid of gridstride keeps its stride off a multiple of 4096 bytes, or cache aliasing would dominate the time.
  // clang-format off
  return {
      {"saxpy", {131'072, 1, 1}, {256, 1, 1}, {.relative = 1e-05, .absolute = 1e-05}, {
          33'554'432,  // n
          1.5F,  // a
          Array{"x", in, f32, 33'554'432, -1, 1},
          Array{"y", inout, f32, 33'554'432, -1, 1},
      }},
      {"gridstride", {4001, 1, 1}, {256, 1, 1}, {.relative = 1e-05, .absolute = 1e-05}, {
          16'777'216,  // n
          0.75F,  // s
          Array{"a", in, f32, 16'777'216, -1, 1},
          Array{"b", in, f32, 16'777'216, -1, 1},
          Array{"c", out, f32, 16'777'216},
      }},
      {"reduce", {32'768, 1, 1}, {256, 1, 1}, {.relative = 1e-05, .absolute = 1e-05}, {
          8'388'608,  // n
          Array{"in", in, f32, 8'388'608, 0, 1},
          Array{"out", out, f32, 32'768},
      }},
      {"sgemm", {24, 24, 1}, {16, 16, 1}, {.relative = 0.0001, .absolute = 0.0001}, {
          384,  // n
          Array{"a", in, f32, 147'456, -1, 1},
          Array{"b", in, f32, 147'456, -1, 1},
          Array{"c", out, f32, 147'456},
      }},
      {"stencil", {125, 500, 1}, {32, 8, 1}, {.relative = 1e-05, .absolute = 1e-05}, {
          4000,  // w
          4000,  // h
          Array{"in", in, f32, 16'000'000, 0, 1},
          Array{"out", out, f32, 16'000'000},
      }},
      {"transpose", {125, 125, 1}, {32, 8, 1}, {}, {
          4000,  // w
          4000,  // h
          Array{"in", in, f32, 16'000'000, 0, 1},
          Array{"out", out, f32, 16'000'000},
      }},
      {"nbody", {24, 1, 1}, {128, 1, 1}, {.relative = 0.0001, .absolute = 0.05}, {
          3072,  // n
          0.01F,  // eps2
          Array{"pos", in, f32, 12'288, 0, 1},
          Array{"acc", out, f32, 12'288},
      }},
      {"mandelbrot", {36, 24, 1}, {16, 16, 1}, {.stray_fraction = 0.01}, {
          576,  // w
          384,  // h
          256,  // limit
          -2.0F,  // x0
          -1.0F,  // y0
          0.0052F,  // step
          Array{"out", out, i32, 221'184},
      }},
      {"blackscholes", {3072, 1, 1}, {256, 1, 1}, {.relative = 0.0001, .absolute = 0.0001}, {
          786'432,  // n
          0.02F,  // rate
          0.3F,  // vol
          Array{"spot", in, f32, 786'432, 5, 30},
          Array{"strike", in, f32, 786'432, 1, 100},
          Array{"years", in, f32, 786'432, 0.25, 10},
          Array{"call", out, f32, 786'432},
          Array{"put", out, f32, 786'432},
      }},
      {"histogram", {250, 1, 1}, {256, 1, 1}, {}, {
          12'582'912,  // n
          Array{"data", in, u8, 12'582'912, 0, 256},
          Array{"bins", inout, u32, 256},
      }},
  };
  // clang-format on
}

}  // namespace gpux::bench
