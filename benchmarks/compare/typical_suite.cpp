
#include "suite.hpp"

namespace gpux::bench {

std::vector<Workload> typical_suite() {
  using enum Array::Role;
  using enum Array::Element;
  constexpr bool ascending = true;
  constexpr Tolerance exact{};
  constexpr Tolerance close{.relative = 1e-05, .absolute = 1e-05};
  constexpr Tolerance summed{.relative = 0.0001, .absolute = 0.0001};
  // clang-format off
  std::vector<Workload> workloads{
      {"heat3d", {25, 25, 50}, {8, 8, 4}, close, {
          200,  // n
          Array{"in", in, f32, 8'000'000, 0, 1},
          Array{"out", out, f32, 8'000'000},
      }},
      {"blur", {34, 143, 1}, {30, 7, 1}, close, {
          1000,  // w
          1000,  // h
          2,  // radius
          Array{"in", in, f32, 1'000'000, 0, 1},
          Array{"out", out, f32, 1'000'000},
      }},
      {"sobel", {188, 125, 1}, {16, 16, 1}, exact, {
          3000,  // w
          2000,  // h
          Array{"in", in, u8, 6'000'000, 0, 256},
          Array{"out", out, u8, 6'000'000},
      }},
      {"gray", {83'887, 1, 1}, {100, 1, 1}, exact, {
          8'388'608,  // n
          Array{"rgb", in, u8, 25'165'824, 0, 256},
          Array{"out", out, u8, 8'388'608},
      }},
      {"matvec", {64, 1, 1}, {128, 1, 1}, summed, {
          8192,  // n
          1000,  // columns
          Array{"a", in, f32, 8'192'000, -1, 1},
          Array{"x", in, f32, 1000, -1, 1},
          Array{"y", out, f32, 8192},
      }},
      {"layernorm", {8192, 1, 1}, {128, 1, 1}, summed, {
          1000,  // columns
          Array{"in", in, f32, 8'192'000, -1, 1},
          Array{"gain", in, f32, 1000, 0.5, 2},
          Array{"out", out, f32, 8'192'000},
      }},
      {"softmax", {2048, 1, 1}, {128, 1, 1}, exact, {
          500,  // columns
          Array{"in", in, f32, 4'096'000, -8, 8},
          Array{"out", out, f32, 4'096'000},
      }},
      {"warpsum", {16'384, 1, 1}, {256, 1, 1}, exact, {
          4'194'304,  // n
          Array{"in", in, u32, 4'194'304, 0, 1000},
          Array{"totals", inout, u32, 512},
      }},
      {"spmv", {2048, 1, 1}, {128, 1, 1}, summed, {
          262'144,  // n
          Array{"starts", in, i32, 262'145, 0, 32, ascending},
          Array{"column", in, i32, 4'194'304, 0, 65'536},
          Array{"value", in, f32, 4'194'304, -1, 1},
          Array{"x", in, f32, 65'536, -1, 1},
          Array{"y", out, f32, 262'144},
      }},
      {"gather", {32'768, 1, 1}, {256, 1, 1}, close, {
          8'388'608,  // n
          Array{"place", in, f32, 8'388'608, 0, 65'000},
          Array{"table", in, f32, 65'536, 0, 1},
          Array{"out", out, f32, 8'388'608},
      }},
      {"search", {2048, 1, 1}, {256, 1, 1}, exact, {
          524'288,  // n
          50'000,  // length
          Array{"sorted", in, i32, 50'000, 0, 41, ascending},
          Array{"keys", in, i32, 524'288, 0, 1'000'000},
          Array{"out", out, i32, 524'288},
      }},
      {"scatter", {16'384, 1, 1}, {256, 1, 1}, exact, {
          4'194'304,  // n
          Array{"cell", in, i32, 4'194'304, 0, 65'536},
          Array{"weight", in, u8, 4'194'304, 0, 256},
          Array{"sums", inout, f32, 65'536},
      }},
      {"tally", {8192, 1, 1}, {256, 1, 1}, exact, {
          2'097'152,  // n
          Array{"key", in, i32, 2'097'152, 0, 65'536},
          Array{"value", in, i32, 2'097'152, 0, 1'000'000},
          Array{"counts", inout, i32, 65'536},
          Array{"largest", inout, i32, 65'536},
      }},
      {"median", {1024, 1, 1}, {128, 1, 1}, exact, {
          131'072,  // n
          15,  // window
          Array{"in", in, f32, 131'086, 0, 1},
          Array{"out", out, f32, 131'072},
      }},
      {"calls", {256, 1, 1}, {128, 1, 1}, summed, {
          32'768,  // n
          25,  // steps
          0.05F,  // dt
          Array{"start", in, f32, 32'768, -1, 1},
          Array{"out", out, f32, 32'768},
      }},
      {"halfgelu", {8192, 1, 1}, {256, 1, 1}, {.relative = 0.002, .absolute = 1e-06}, {
          2'097'152,  // n
          1024,  // columns
          Array{"in", in, f16, 2'097'152, -4, 4},
          Array{"bias", in, f16, 1024, -1, 1},
          Array{"out", out, f16, 2'097'152},
      }},
      {"halfpoly", {1024, 1, 1}, {256, 1, 1}, exact, {
          262'144,  // n
          Array{"coefficients", in, f16, 16, -1, 1},
          Array{"in", in, f16, 524'288, -1, 1},
          Array{"out", out, f16, 524'288},
      }},
      {"mma", {32, 4, 1}, {32, 4, 1}, exact, {
          256,  // n
          Array{"a", in, f16, 65'536, -1, 1},
          Array{"b", in, f16, 65'536, -1, 1},
          Array{"c", out, f32, 65'536},
      }},
      {"coulomb", {256, 1, 1}, {128, 1, 1}, {.relative = 1e-12, .absolute = 1e-12}, {
          32'768,  // n
          200,  // charges
          Array{"charge", in, f64, 600, 0, 1},
          Array{"out", out, f64, 32'768},
      }},
      {"hash", {8192, 1, 1}, {256, 1, 1}, exact, {
          2'097'152,  // n
          16,  // rounds
          Array{"in", in, u32, 2'097'152, 0, 4'000'000'000},
          Array{"out", out, u32, 2'097'152},
      }},
      {"scan", {4096, 1, 1}, {256, 1, 1}, exact, {
          Array{"in", in, i32, 2'097'152, 0, 100},
          Array{"out", out, i32, 2'097'152},
      }},
      {"conv", {392, 1, 1}, {256, 1, 1}, summed, {
          100'352,  // n
          32,  // channels
          56,  // side
          Array{"in", in, f32, 100'352, -1, 1},
          Array{"weight", in, f32, 9216, -1, 1},
          Array{"out", out, f32, 100'352},
      }},
      {"tiledgemm", {8, 8, 1}, {256, 1, 1}, summed, {
          512,  // n
          Array{"a", in, f32, 262'144, -1, 1},
          Array{"b", in, f32, 262'144, -1, 1},
          Array{"c", out, f32, 262'144},
      }},
  };
  // clang-format on
  for (Workload& workload : workloads) workload.folder /= "typical";
  return workloads;
}

}  // namespace gpux::bench
