// Programs, kernels and launches, on every backend.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/fixture.hpp"
#include "support/gate.hpp"

namespace gpux::test {
namespace {

using Floats = std::vector<float>;
using detail::ConvertsTo;

static_assert(ConvertsTo<Buffer<int>, const int*> && ConvertsTo<std::nullptr_t, int*> && ConvertsTo<int, float>);
static_assert(!ConvertsTo<Span<const int>, int*> && !ConvertsTo<Span<float>, int*> && !ConvertsTo<float, int>);

std::string module_of(std::string_view body) {
  return ".version 7.0\n.target sm_75\n.address_size 64\n" + std::string(body);
}

constexpr std::string_view store_bits = R"(.entry store_bits(.param .u64 out, .param .b32 bits) .reqntid 2, 3 {
  .reg .b64 a;
  .reg .b32 r;
  ld.param.u64 a, [out];
  ld.param.b32 r, [bits];
  st.u32 [a], r;
  ret;
})";

TEST_CASE_FIXTURE(Fixture, "a program lists its kernels and variables") {
  const auto kernels = program.kernels();
  CHECK(to_string(kernels.at(1)) == "saxpy(f32, u64, u64, u32)");
  const KernelInfo quad = kernel("store_quad").info();
  CHECK(to_string(quad) == "store_quad(u64, b8[16], u8)");
  CHECK(quad.parameters[1].offset == 16);
  CHECK(quad.parameters[1].kind == ValueKind::opaque);
  CHECK(kernel("bounded").info().largest_block == Dim3(64));

  const auto variables = program.variables();
  const auto weights = std::ranges::find(variables, "weights", &VariableInfo::name);
  REQUIRE(weights != variables.end());
  CHECK(weights->size == 16);
  CHECK(weights->is_constant);
  CHECK(kernel("add") == kernel("add"));
  CHECK(program.device() == device);
}

TEST_CASE_FIXTURE(Fixture, "how a text was saved changes nothing") {
  const std::string plain = module_of(store_bits);
  std::string windows;
  for (const char each : plain) windows += each == '\n' ? "\r\n" : std::string(1, each);
  const std::string followed = plain + "not PTX";
  const auto out = allocate<int>(stream, 1).value();
  int value = 0;
  for (const Source& source :
       {Source::ptx("\xEF\xBB\xBF" + windows),
        Source::ptx("// Gr\xC3\xBC\xC3\x9F"
                    "e, caf\xE9\n" +
                    plain),
        Source::ptx(plain + std::string(3, '\0')), Source::ptx(std::string_view(followed).substr(0, plain.size()))}) {
    const auto store = device.load(source).value().kernel("store_bits").value();
    stream.launch(store, {.grid = 1, .block = {2, 3}}, out, ++value).value();
    CHECK(stream.download(out).value() == Ints{value});
  }
}

TEST_CASE_FIXTURE(Fixture, "a source that cannot be loaded says why") {
  const auto bad = device.load(Source::ptx(module_of(".entry k() {\n  frobnicate;\n}\n"), "mine.ptx"));
  CHECK(fails(bad, Errc::compile_failed, "mine.ptx"));
  CHECK(fails(bad, Errc::compile_failed, "frobnicate"));
  CHECK(fails(device.load(Source::ptx("")), Errc::compile_failed));
  CHECK(fails(device.load(Source::ptx("\177ELF\2\1\1")), Errc::unsupported, "cubin"));
  CHECK(fails(device.load(Source::file("no such 'file'; true.ptx")), Errc::not_found, "no such 'file'; true.ptx"));
  CHECK(fails(program.kernel("saxpi"), Errc::not_found, "saxpy"));
}

TEST_CASE_FIXTURE(Fixture, "arguments are checked for count, size and kind") {
  const auto x = stream.upload(Floats(8, 1)).value();
  const auto saxpy = kernel("saxpy");
  CHECK(stream.launch(saxpy, one_warp, 2.0F, x, x, x.size()).error().message() ==
        "launch of saxpy(f32, u64, u64, u32): argument 4 has 8 bytes, but the parameter is .u32; pass an int or "
        "unsigned");
  CHECK(fails(stream.launch(saxpy, one_warp, 2.0F, x, x), Errc::argument_mismatch, "takes 4 arguments, not 3"));
  CHECK(fails(stream.launch(saxpy, one_warp, 2, x, x, 8), Errc::argument_mismatch, "pass a float"));
  CHECK(fails(stream.launch(saxpy, one_warp, 2.0F, x, x, 8.0F), Errc::argument_mismatch, "floating-point"));
  CHECK(fails(stream.launch(saxpy, one_warp, 2.0F, x, 1.0, 8), Errc::argument_mismatch, "argument 3"));
  CHECK(fails(stream.launch(saxpy, one_warp, x, x, x, 8), Errc::argument_mismatch, "is an address"));
  CHECK(fails(stream.launch(saxpy, {.grid = 0, .block = 1}, 2.0F), Errc::argument_mismatch));
  CHECK(stream.download(x).value() == Floats(8, 1));

  struct Wrapped {
    float value;
  };
  enum class Count : std::uint32_t { two = 2 };
  stream.launch(saxpy, one_warp, Wrapped{2}, x, x, Count::two).value();
  stream.launch(saxpy, one_warp, 2.0F, nullptr, nullptr, 0).value();
  CHECK(stream.download(x.first(3)).value() == Floats{3, 3, 1});
}

TEST_CASE_FIXTURE(Fixture, "a .b32 parameter takes a float too, and .reqntid and .maxntid bind the block") {
  const auto store = device.load(Source::ptx(module_of(store_bits))).value().kernel("store_bits").value();
  const auto out = allocate<float>(stream, 1).value();
  stream.launch(store, {.grid = 1, .block = {2, 3}}, out, 2.5F).value();
  CHECK(stream.download(out).value() == Floats{2.5F});
  CHECK(fails(stream.launch(store, {.grid = 1, .block = 6}, out, 1), Errc::invalid_argument, "(2,3,1)"));
  CHECK(stream.launch(kernel("bounded"), {.grid = 1, .block = {8, 8}}).has_value());
  CHECK(fails(stream.launch(kernel("bounded"), {.grid = 1, .block = {8, 9}}), Errc::invalid_argument, ".maxntid"));
}

TEST_CASE_FIXTURE(Fixture, "a device's addresses may be passed, and the host's may not") {
  const auto values = stream.upload(Ints(512, 0)).value();
  const auto out = allocate<int>(stream, 1).value();
  stream.launch(kernel("distance"), one_thread, values.address() + 1, values.address() + 512, out.address()).value();
  CHECK(stream.download(out).value() == Ints{511});
  stream.launch(kernel("add"), one_thread, global<int>(program, "launches").value().address(), 1).value();

  Ints heap(1);
  int stack = 0;
  CHECK(fails(stream.launch(kernel("add"), one_thread, heap.data(), 1), Errc::argument_mismatch, "host pointer"));
  CHECK(fails(stream.launch(kernel("add"), one_thread, &stack, 1), Errc::argument_mismatch, "host pointer"));
}

TEST_CASE_FIXTURE(Fixture, "parameters arrive whatever their padding, alignment and size") {
  struct alignas(16) Quad {
    std::array<int, 4> values;
  };
  const auto out = allocate<int>(stream, 8).value();
  std::array<int, 900> table{5};
  table.back() = 6;
  const auto kernels = std::array{kernel("store_short"), kernel("store_quad"), kernel("store_ends")};
  Gate gate(stream);
  stream.launch(kernels[0], one_thread, out, short{-2}).value();
  stream.launch(kernels[1], one_thread, out.subspan(1), Quad{{1, 2, 3, 4}}, 'a').value();
  stream.launch(kernels[2], one_thread, out.subspan(6), table).value();
  table.fill(0);
  gate.open();
  CHECK(stream.download(out).value() == Ints{-2, 1, 2, 3, 4, 'a', 5, 6});
}

TEST_CASE_FIXTURE(Fixture, "arguments may come as a list, which is checked alike") {
  auto x = stream.upload(Floats{1, 2}).value();
  const auto y = stream.upload(Floats{0, 0}).value();
  const int count = 2;
  const auto bytes = std::as_bytes(std::span(&count, 1));
  std::vector<Argument> list{3.0F, x, y.address(), Argument::bytes(bytes)};
  stream.launch(kernel("saxpy"), one_warp, list).value();
  stream.launch(kernel("saxpy"), one_warp, list[0], x, y, list[3]).value();
  stream.launch(kernel("nothing"), one_warp, std::span<const Argument>()).value();
  CHECK(stream.download(y).value() == Floats{6, 12});

  list[3] = Argument::bytes(bytes, ValueKind::floating);
  CHECK(fails(stream.launch(kernel("saxpy"), one_warp, list), Errc::argument_mismatch, "argument 4"));
  x = {};
  CHECK(fails(stream.launch(kernel("saxpy"), one_warp, list), Errc::expired, "argument 2"));
  list.resize(100, 0);
  CHECK(fails(stream.launch(kernel("saxpy"), one_warp, list), Errc::argument_mismatch, "not 100"));
}

TEST_CASE_FIXTURE(Fixture, "a typed kernel converts what fits, and refuses what does not") {
  const auto saxpy = gpux::kernel<void(float, const float*, float*, int)>(program, "saxpy").value();
  const auto x = stream.upload(Floats{1, 2}).value();
  stream.launch(saxpy, one_warp, 2, x, x, x.size()).value();
  stream.launch(saxpy, one_warp, 0.5, nullptr, x.address(), 0L).value();
  CHECK(stream.download(x).value() == Floats{3, 6});
  CHECK(fails(stream.launch(saxpy, one_warp, 2, x, x, std::size_t{1} << 31U), Errc::invalid_argument, "argument 4"));
  CHECK(fails(stream.launch(saxpy, one_warp, 1e300, x, x, 2), Errc::invalid_argument, "argument 1"));
  CHECK(stream.launch(gpux::kernel<void()>(program, "nothing").value(), one_warp).has_value());
  CHECK(fails(gpux::kernel<void(int*, float)>(program, "add"), Errc::argument_mismatch, "argument 2"));
  CHECK(fails(gpux::kernel<void(int*)>(program, "add"), Errc::argument_mismatch, "add(u64, u32)"));
}

TEST_CASE_FIXTURE(Fixture, "a grid covers three dimensions that its blocks do not divide") {
  const auto out = allocate<int>(stream, std::size_t{7} * 5 * 3).value();
  stream.launch(kernel("coordinates"), cover({7, 5U, 3L}, {4, 2, 2}), out, 7, 5, 3).value();
  Ints expected = counting(out.size());
  for (int& each : expected) each = 100 * (each / 35) + 10 * (each / 7 % 5) + each % 7;
  CHECK(stream.download(out).value() == expected);
}

TEST_CASE_FIXTURE(Fixture, "an empty grid does nothing, and a shape beyond the limits is refused") {
  CHECK(stream.launch(kernel("give_up"), {.grid = {4, 0}, .block = 1}).has_value());
  for (const Launch& shape :
       {Launch{.grid = -1}, Launch{.grid = {1, 65'536}}, Launch{.grid = ~std::uint64_t{0}}, Launch{.block = 0},
        Launch{.block = {1, 1, 65}}, Launch{.block = {33, 32}}, Launch{.block = (std::int64_t{1} << 32) + 1},
        Launch{.shared_bytes = ~std::size_t{0}}, cover(-5, 32), cover(5, 0)}) {
    CHECK(fails(stream.launch(kernel("give_up"), shape), Errc::invalid_argument, "give_up"));
  }
  CHECK(stream.sync().has_value());
}

TEST_CASE_FIXTURE(Fixture, "all of a block's shared memory may be dynamic") {
  const std::size_t bytes = device.limits().shared_bytes_per_block;
  REQUIRE(bytes > std::size_t{48} * 1024);
  Ints expected = counting(bytes / sizeof(int));
  const auto values = stream.upload(expected).value();
  const int count = static_cast<int>(values.size());
  stream.launch(kernel("reverse"), {.grid = 1, .block = 256, .shared_bytes = bytes}, values, count).value();
  std::ranges::reverse(expected);
  CHECK(stream.download(values).value() == expected);
  CHECK(fails(stream.launch(kernel("reverse"), {.shared_bytes = bytes + 1}, values, count), Errc::invalid_argument,
              std::to_string(bytes)));
}

TEST_CASE_FIXTURE(Fixture, "a cooperative grid may be as large as the device holds, and no larger") {
  const auto roll_call = kernel("roll_call");
  const std::size_t shared_bytes = device.limits().shared_bytes_per_block;
  const int blocks = roll_call.resident_blocks(64, shared_bytes).value();
  CHECK(blocks == device.limits().multiprocessors);
  CHECK(roll_call.resident_blocks(64).value() > blocks);
  CHECK(fails(roll_call.resident_blocks(0), Errc::invalid_argument));

  const auto count = stream.upload(Ints{0}).value();
  const auto seen = allocate<int>(stream, static_cast<std::size_t>(blocks)).value();
  Launch shape{.grid = blocks, .block = 64, .shared_bytes = shared_bytes, .cooperative = true};
  stream.launch(roll_call, shape, count, seen).value();
  CHECK(stream.download(seen).value() == Ints(seen.size(), blocks));
  shape.grid = blocks + 1;
  CHECK(fails(stream.launch(roll_call, shape, count, seen), Errc::invalid_argument, "cooperative"));
}

}  // namespace
}  // namespace gpux::test
