// Random experiments give the bits that a GPU gave. recorded.txt has a line of digests for each test here, and a run of
// the GPU's program with GPUX_TEST_RECORD=FILE appends those lines to FILE.
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "textures/random_experiments.hpp"

namespace gpux::test {
namespace {

using detail::concat;
using detail::Geometry;
using enum detail::Geometry;

constexpr std::array array_geometries{line, plane, volume, lines, planes, cube, cubes};
constexpr std::array sampled_geometries{line, plane, volume, lines, planes, cube, cubes, pitched};
constexpr std::array indexed_geometries{plane, volume, lines, planes, linear, pitched};
constexpr TexelFormat four_floats{ChannelType::f32, 4};

/// How an instruction for a geometry is written.
struct Spelling {
  std::string_view word, place, offsets, gradient;
};

Spelling spelling_of(Geometry geometry) {
  switch (geometry) {
    case line:
    case linear: return {".1d", "[t, {x}]", "{-3}", "{e}"};
    case lines: return {".a1d", "[t, {l, x}]", "{a}", "{e}"};
    case planes: return {".a2d", "[t, {l, x, y, y}]", "{a, b}", "{e, e}"};
    case volume: return {".3d", "[t, {x, y, z, z}]", "{a, b, c, c}", "{e, e, e, e}"};
    case cube: return {".cube", "[t, {x, y, z, z}]", "", "{e, e, e, e}"};
    case cubes: return {".acube", "[t, {l, x, y, z}]", "", "{e, e, e, e}"};
    default: return {".2d", "[t, {x, y}]", "{a, b}", "{e, e}"};
  }
}

std::string fetch(std::string_view opcode, Geometry geometry, std::string_view coordinate = ".f32",
                  std::string_view rest = "") {
  const Spelling spelling = spelling_of(geometry);
  return concat(opcode, spelling.word, ".v4.f32", coordinate, " {o0, o1, o2, o3}, ", spelling.place,
                rest.empty() ? "" : ", ", rest, ';');
}

/// `opcode` and `rest` go around the geometry. A cubemap's faces are layers to a surface.
std::string on_surface(std::string_view opcode, Geometry geometry, std::string_view rest, std::string_view values) {
  const Spelling spelling = spelling_of(geometry == cube || geometry == cubes ? planes : geometry);
  const bool loads = opcode.starts_with("suld");
  return concat(opcode, spelling.word, rest, ' ', loads ? values : spelling.place, ", ",
                loads ? spelling.place : values, ';');
}

/// Compares each experiment with the next digest of the line that has its name.
class Recording : public Laboratory {
 public:
  Recording(std::string_view name, unsigned seed) : make(seed), name_(name) {
    std::ifstream file("tests/textures/recorded.txt");
    for (std::string text; std::getline(file, text);) {
      if (text.starts_with(name_ + ' ')) expected_.str(text.substr(name_.size()));
    }
  }

  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  ~Recording() {
    if (target_ != nullptr) std::ofstream(target_, std::ios::app) << name_ << seen_.str() << '\n';
  }

  void check(const Experiment& experiment) {
    std::uint32_t digest = 0x811C'9DC5;
    for (const std::byte byte : run(experiment)) digest = (digest ^ std::to_integer<std::uint32_t>(byte)) * 0x0100'0193;
    seen_ << ' ' << std::hex << digest;
    if (target_ != nullptr) return;
    const auto [geometry, format, size] = experiment.layout;
    INFO(concat(experiment.statements, " on a ", facts_of(geometry).name, " of ", size[0], 'x', size[1], 'x', size[2],
                " with ", format.channels, " of type ", static_cast<int>(format.type)));
    std::uint32_t recorded = 0;
    REQUIRE(static_cast<bool>(expected_ >> std::hex >> recorded));
    CHECK(digest == recorded);
  }

  /// With any options that the texels allow.
  void check_fetches(Experiment experiment, std::string statements, bool by_index = false, int count = 192) {
    const TexelFormat format = experiment.options.format.value_or(experiment.layout.format);
    experiment.options = make.options(format, make.one_in(3) ? Filter::point : Filter::linear);
    if (experiment.layout.geometry == linear)
      experiment.options = {.normalized_reads = experiment.options.normalized_reads};
    experiment.options.format = format;
    experiment.statements = std::move(statements);
    make.add_fetches(experiment, by_index, count);
    check(experiment);
  }

  Experiment any(Geometry geometry) { return make.with(geometry, make.format()); }

  ExperimentMaker make;

 private:
  std::string name_;
  const char* target_ = std::getenv("GPUX_TEST_RECORD");  // NOLINT(concurrency-mt-unsafe)
  std::istringstream expected_;
  std::ostringstream seen_;
};

TEST_CASE("every geometry and format is filtered as on the GPU") {
  Recording recording("filters", 1);
  for (const Geometry geometry : sampled_geometries) {
    for (int i = 0; i < 24; ++i) {
      const TexelFormat format =
          i < 16 ? recording.make.format() : TexelFormat{i < 20 ? ChannelType::f16 : ChannelType::f32, 4};
      recording.check_fetches(recording.make.with(geometry, format), fetch("tex", geometry));
    }
  }
}

TEST_CASE("normalised coordinates on large textures keep the GPU's bits") {
  Recording recording("large", 2);
  const std::vector<std::pair<Geometry, detail::TexelCounts>> shapes{
      {line, {8191, 1, 1}},    {line, {8193, 1, 1}},    {line, {65'537, 1, 1}},   {plane, {3, 8193, 1}},
      {pitched, {8193, 3, 1}}, {lines, {16'383, 1, 1}}, {planes, {16'385, 3, 1}}, {volume, {3, 3, 2047}},
      {volume, {3, 3, 4095}},  {volume, {8191, 3, 3}},  {volume, {3, 8193, 3}},   {volume, {3, 3, 2300}},
      {volume, {3, 3, 2301}}};
  for (const auto& [geometry, size] : shapes) {
    Experiment experiment = recording.make.with({geometry, {ChannelType::u8, 1}, size});
    experiment.options = {.filter = Filter::linear,
                          .address = AddressMode::mirror,
                          .normalized_coordinates = true,
                          .normalized_reads = true};
    experiment.statements = fetch("tex", geometry);
    recording.make.add_fetches(experiment, false, 512);
    recording.check(experiment);
  }
}

TEST_CASE("tld4 gathers as on the GPU") {
  Recording recording("gathers", 3);
  for (const Geometry geometry : {plane, planes, cube, cubes, pitched}) {
    for (int i = 0; i < 12; ++i) {
      const std::string opcode = concat("tld4.", "rgba"[i % 4]);
      recording.check_fetches(recording.any(geometry),
                              fetch(opcode, geometry, ".f32", i < 8 ? "" : spelling_of(geometry).offsets));
    }
  }
}

TEST_CASE("offsets and levels and gradients act as on the GPU") {
  Recording recording("operands", 4);
  for (const Geometry geometry : sampled_geometries) {
    const Spelling spelling = spelling_of(geometry);
    const std::string offsets = spelling.offsets.empty() ? "" : concat(", ", spelling.offsets);
    for (const std::string& statement :
         {fetch("tex", geometry, ".f32", spelling.offsets), fetch("tex.base", geometry, ".f32", spelling.offsets),
          fetch("tex.level", geometry, ".f32", "e" + offsets),
          fetch("tex.grad", geometry, ".f32", concat(spelling.gradient, ", ", spelling.gradient))}) {
      recording.check_fetches(recording.make.with(geometry, four_floats), statement);
    }
  }
}

TEST_CASE("halves and predicates come out as on the GPU") {
  Recording recording("results", 5);
  for (int i = 0; i < 8; ++i) {
    for (const char* statements :
         {"tex.2d.v4.f16.f32 {h0, h1, h2, h3}, [t, {x, y}]; mov.b32 o0, {h0, h1}; mov.b32 o1, {h2, h3};",
          "tex.2d.v2.f16x2.f32 {o0, o1}|p, [t, {x, y}]; selp.b32 o2, 1, 2, p;",
          "tex.2d.v4.s32.f32 {o0, o1, o2, o3}|p, [t, {x, y}]; @!p mov.b32 o0, 7;"}) {
      const ChannelType type = i % 2 == 0 ? ChannelType::f32 : ChannelType::f16;
      recording.check_fetches(recording.make.with(plane, {type, 4}), statements);
    }
  }
}

TEST_CASE("texels are fetched by index as on the GPU") {
  Recording recording("indices", 6);
  for (const Geometry geometry : indexed_geometries) {
    for (int i = 0; i < 8; ++i) {
      const std::string_view offsets = i % 2 == 0 ? "" : spelling_of(geometry).offsets;
      recording.check_fetches(recording.any(geometry), fetch("tex", geometry, ".s32", offsets), true, 64);
    }
    if (geometry != linear)
      recording.check_fetches(recording.any(geometry), fetch("tex.level", geometry, ".s32", "e"), true);
  }
}

TEST_CASE("views of layers and formats read as on the GPU") {
  Recording recording("views", 7);
  for (const Geometry geometry : array_geometries) {
    for (int i = 0; i < 6; ++i) {
      Experiment experiment = recording.any(geometry);
      const detail::TexelLayout& layout = experiment.layout;
      do {
        experiment.options.format = recording.make.format();
      } while (detail::bytes_of(*experiment.options.format) != detail::bytes_of(layout.format));
      if (layout.is_layered()) {
        const unsigned unit = layout.is_cubemap() ? 6 : 1;
        experiment.first_slice = recording.make.below(layout.size[2] / unit) * unit;
        experiment.slices = (1 + recording.make.below((layout.size[2] - experiment.first_slice) / unit)) * unit;
      }
      recording.check_fetches(experiment, fetch("tex", geometry), false, 64);
    }
  }
}

TEST_CASE("extents are told as on the GPU") {
  Recording recording("queries", 8);
  for (const Geometry geometry : {line, plane, volume, lines, planes, cube, cubes, linear, pitched}) {
    Experiment experiment = recording.any(geometry);
    experiment.operands = {{0}, {1}};
    experiment.statements =
        "txq.width.b32 o0, [t]; txq.height.b32 o1, [t]; txq.depth.b32 o2, [t]; txq.level.width.b32 o3, [t], l;";
    recording.check(experiment);
    if (!experiment.layout.is_array()) continue;
    experiment.use = Experiment::Use::surface;
    experiment.statements = "suq.width.b32 o0, [t]; suq.height.b32 o1, [t]; suq.depth.b32 o2, [t];";
    recording.check(experiment);
  }
}

TEST_CASE("surfaces are loaded and stored as on the GPU") {
  struct Shape {
    std::string_view type, registers;
    std::uint32_t bytes;
  };
  constexpr std::array shapes{
      Shape{".b8", "{h0}", 1},  Shape{".v4.b8", "{h0, h1, h2, h3}", 4},   Shape{".v2.b16", "{h0, h1}", 4},
      Shape{".b32", "{o0}", 4}, Shape{".v4.b32", "{o0, o1, o2, o3}", 16}, Shape{".v2.b64", "{w0, w1}", 16}};
  Recording recording("surfaces", 9);
  for (const Geometry geometry : array_geometries) {
    for (const Shape& shape : shapes) {
      Experiment experiment = recording.any(geometry);
      const std::string rest = concat(shape.type, recording.make.one_in(2) ? ".clamp" : ".zero");
      recording.make.add_accesses(experiment, shape.bytes,
                                  static_cast<std::uint32_t>(experiment.layout.row_bytes() / shape.bytes), 48);
      experiment.use = Experiment::Use::surface;
      experiment.statements = on_surface("suld.b", geometry, rest, shape.registers);
      if (shape.registers[1] == 'h') experiment.statements += "mov.b32 o0, {h0, h1}; mov.b32 o1, {h2, h3};";
      if (shape.registers[1] == 'w') experiment.statements += "mov.b64 {o0, o1}, w0; mov.b64 {o2, o3}, w1;";
      recording.check(experiment);
      experiment.use = Experiment::Use::surface_stores;
      experiment.statements =
          "mov.b64 w0, {a, b}; mov.b64 w1, {c, e}; mov.b64 {o0, o1}, w0; mov.b64 {o2, o3}, w1;"
          "mov.b64 {h0, h1, h2, h3}, w0;" +
          on_surface("sust.b", geometry, rest, shape.registers);
      recording.check(experiment);
    }
  }
}

TEST_CASE("formatted stores and reductions change a surface as on the GPU") {
  Recording recording("updates", 10);
  const auto check = [&](Experiment experiment, std::uint32_t unit, std::string statements) {
    experiment.use = Experiment::Use::surface_stores;
    experiment.statements = std::move(statements);
    recording.make.add_accesses(experiment, unit, experiment.layout.size[0], 48);
    recording.check(experiment);
  };
  for (int i = 0; i < 32; ++i) {
    const Geometry geometry = i % 2 == 0 ? plane : volume;
    check(recording.any(geometry), 1,
          i % 4 < 2 ? on_surface("sust.p", geometry, ".v4.b32.zero", "{a, b, c, e}")
                    : on_surface("sust.p", geometry, ".b32.clamp", "{a}"));
  }
  for (const std::string_view form :
       {".add.u32", ".min.s32", ".max.u32", ".and.b32", ".or.b32", ".add.u64", ".max.s64"}) {
    const bool is_wide = form.ends_with("64");
    const Geometry geometry = recording.make.one_of(std::array{line, plane, volume});
    const std::string_view type = form.substr(form.size() - 4);
    check(recording.make.with(geometry, {ChannelType::u32, is_wide ? 2 : 1}), is_wide ? 8 : 4,
          "mov.b64 w0, {a, b};" + on_surface(concat("sured.b", form.substr(0, form.size() - 4)), geometry,
                                             concat(type, ".clamp"), is_wide ? "w0" : "a"));
  }
}

TEST_CASE("an instruction for another geometry reads what it does on the GPU") {
  Recording recording("mismatches", 11);
  for (const Geometry geometry : array_geometries) {
    for (const Geometry other : {line, plane, volume, lines, planes}) {
      recording.check_fetches(recording.make.with(geometry, four_floats), fetch("tex", other), false, 32);
      Experiment experiment = recording.make.with(geometry, {ChannelType::u32, 1});
      experiment.use = Experiment::Use::surface;
      experiment.statements = on_surface("suld.b", other, ".b32.clamp", "{o0}");
      recording.make.add_accesses(experiment, 4, experiment.layout.size[0], 32);
      recording.check(experiment);
    }
  }
}

}  // namespace
}  // namespace gpux::test
