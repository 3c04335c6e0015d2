// Finding libLLVM, and compiling and loading IR with it.
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <latch>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/host/jit/machine_code.hpp>

#include "support/llvm.hpp"
#include "support/own_process.hpp"

namespace {

namespace jit = gpux::detail::host::jit;
namespace llvm = gpux::detail::llvm;
using doctest::Contains;
using gpux::detail::concat;
using gpux::test::has_jit;
using jit::MachineCode;

template <class Signature>
Signature* function(const MachineCode& code, const char* name) {
  return reinterpret_cast<Signature*>(code.function(name).value());
}

doctest::String refusal(std::string_view ir, std::string_view passes = "") {
  return MachineCode::compile(ir, passes).error().message().c_str();
}

/// It needs every kind of section, and a call that leaves the image.
constexpr std::string_view sections = R"(
@table = internal constant [4 x i32] [i32 3, i32 5, i32 7, i32 11]
@calls = global i32 0
@targets = global [1 x i32 (i32)*] [i32 (i32)* @look_up]
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
define i32 @look_up(i32 %i) noinline {
  %p = getelementptr [4 x i32], [4 x i32]* @table, i32 0, i32 %i
  %v = load i32, i32* %p
  %n = atomicrmw add i32* @calls, i32 100 monotonic
  %r = add i32 %v, %n
  ret i32 %r
}
define i32 @indirect(i32 %i) {
  %f = load volatile i32 (i32)*, i32 (i32)** getelementptr ([1 x i32 (i32)*], [1 x i32 (i32)*]* @targets, i32 0, i32 0)
  %r = call i32 %f(i32 %i)
  ret i32 %r
}
define void @copy(i8* %to, i8* %from, i64 %n) {
  %frame = alloca [100000 x i8]
  %between = bitcast [100000 x i8]* %frame to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %between, i8* %from, i64 %n, i1 true)
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %between, i64 %n, i1 true)
  ret void
}
define void @scale(<4 x float>* %p) {
  %v = load <4 x float>, <4 x float>* %p, align 4
  %w = fmul <4 x float> %v, <float 1.0, float 2.0, float 3.0, float 4.0>
  store <4 x float> %w, <4 x float>* %p, align 4
  ret void
})";

TEST_CASE("machine code: constants, variables, calls and large frames work" * doctest::skip(!has_jit())) {
  for (const char* passes : {"", "default<O2>"}) {
    const MachineCode code = MachineCode::compile(sections, passes).value();
    CHECK(function<int(int)>(code, "look_up")(2) == 7);
    CHECK(function<int(int)>(code, "indirect")(3) == 111);
    const std::string from(90000, 'x');
    std::string to(from.size(), ' ');
    function<void(char*, const char*, std::size_t)>(code, "copy")(to.data(), from.data(), from.size());
    CHECK(to == from);
    std::array<float, 4> values{2, 2, 2, 2};
    function<void(float*)>(code, "scale")(values.data());
    CHECK(values == std::array<float, 4>{2, 4, 6, 8});
    CHECK(code.function("table").error().code() == gpux::Errc::not_found);
  }
}

TEST_CASE("machine code: a product and a sum are not fused" * doctest::skip(!has_jit())) {
  const MachineCode code = MachineCode::compile(R"(
define float @f(float %a, float %c) {
  %p = fmul float %a, %a
  %s = fadd float %p, %c
  ret float %s
})",
                                                "default<O2>")
                               .value();
  CHECK(std::bit_cast<std::uint32_t>(function<float(float, float)>(code, "f")(0x1.001p0F, -0x1.002p0F)) == 0);
}

TEST_CASE("machine code: what cannot be compiled is an error" * doctest::skip(!has_jit())) {
  CHECK(refusal("define void @f() { nonsense }") == Contains("expected instruction"));
  CHECK(refusal("define i32 @f() { %a = add i32 %b, 1\n %b = add i32 1, 1\n ret i32 %a }") == Contains("dominate"));
  CHECK(refusal("declare void @abort()\n define void @f() { call void @abort()\n ret void }") == Contains("abort"));
  CHECK(refusal("define void @f() { call void asm \"nonsense\", \"\"()\n ret void }") == Contains("nonsense"));
  CHECK(refusal("define void @f() { ret void }", "no-such-pass") == Contains("no-such-pass"));
}

TEST_CASE("machine code: threads compile at once" * doctest::skip(!has_jit())) {
  std::vector<int> results(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      threads.emplace_back([&results, i] {
        const auto code = MachineCode::compile(concat("define i32 @f() { ret i32 ", i, " }"), "default<O2>");
        results[i] = code ? function<int()>(*code, "f")() : -1;
      });
    }
  }
  CHECK(results == std::vector{0, 1, 2, 3, 4, 5, 6, 7});
}

TEST_CASE("machine code: it is cached by its text and its passes" * doctest::skip(!has_jit())) {
  const std::string ir = concat("; ", std::random_device()(), " is new to the cache\ndefine i32 @f() { ret i32 42 }");
  CHECK(!MachineCode::cached(ir, "dce"));
  CHECK(MachineCode::compile(ir, "dce"));
  CHECK(function<int()>(MachineCode::cached(ir, "dce").value(), "f")() == 42);
  CHECK(!MachineCode::cached(ir, "sroa"));
  CHECK(!MachineCode::cached(ir + ' ', "dce"));
}

TEST_CASE("machine code: the process may exit while a thread compiles" * doctest::skip(!has_jit())) {
  if (gpux::test::ran_in_own_process()) return;
  setenv("GPUX_CACHE", "off", 1);  // NOLINT(concurrency-mt-unsafe)
  static const MachineCode outlives_llvm = MachineCode::compile(sections, "default<O2>").value();
  static std::latch has_begun(1);
  std::thread([] {
    has_begun.count_down();
    while (MachineCode::compile(sections, "default<O2>")) continue;
  }).detach();
  has_begun.wait();
  CHECK(function<int(int)>(outlives_llvm, "look_up")(0) == 3);
}

std::string object_for(const llvm::Processor& processor) {
  auto module = llvm::Module::parse(sections, "sections").value();
  module.set_processor(processor).value();
  return module.emit(llvm::Output::object).value();
}

TEST_CASE("machine code: the loader takes both architectures, and survives damage" * doctest::skip(!has_jit())) {
  std::mt19937 random(1);
  for (const char* triple : {"x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"}) {
    const std::string object = object_for({triple, ""});
    CHECK(jit::ObjectLoader::load(object).value().functions.size() == 4);
    for (std::size_t size = 0; size < object.size(); size += 7) CHECK(!jit::ObjectLoader::load(object.substr(0, size)));
    for (int round = 0; round < 2000; ++round) {
      std::string damaged = object;
      damaged[random() % damaged.size()] = static_cast<char>(random());
      const auto image = jit::ObjectLoader::load(damaged);
      CHECK((image ? image->memory != nullptr : !image.error().message().empty()));
    }
  }
}

TEST_CASE("libLLVM: a choice that cannot be met says what to do") {
  const auto refused = [](const char* choice) -> doctest::String {
    return llvm::find_library(choice).error().message().c_str();
  };
  CHECK(refused("off") == Contains("turned off"));
  CHECK(refused("99") == Contains("libLLVM 99 was not found; install"));
  CHECK(refused("/no/such/libLLVM.so") == Contains("No such file"));
  CHECK(refused("libm.so.6") == Contains("is not a libLLVM"));
}

TEST_CASE("libLLVM: features are matched whole") {
  CHECK(jit::x86_target("", "+avx,-avx2,+fma4").vector_bits == 128);
  CHECK(!jit::x86_target("", "+avx,-avx2,+fma4").has_fma);
  CHECK(jit::x86_target("", "+avx2,+avx512f").vector_bits == 256);
  CHECK(jit::x86_target("", "+avx512f,+avx2,+avx512vl,+avx512bw,+avx512dq").vector_bits == 512);
}

}  // namespace
