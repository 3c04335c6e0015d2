// Programs from every format, on the default backend.
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <type_traits>
#include <vector>

#include <gpux/compile.hpp>
#include <gpux/compile/llvm.hpp>

#include "compile/found.hpp"
#include "support/fixture.hpp"
#include "tools/scratch.hpp"

namespace gpux::test {
namespace {

/// Here or on a server.
bool is_on_gpu() { return Platform<>::open()->device(0)->driver_version() != Version{}; }

struct Programs : Fixture, Scratch {
  /// What a kernel that takes only an `int*` writes with one thread.
  int result_of(const Expected<Program<>>& loaded, std::string_view name = "k") {
    const auto out = stream.upload(Ints{-1}).value();
    stream.launch(loaded.value().kernel(name).value(), one_thread, out).value();
    return stream.download(out).value().front();
  }

  [[nodiscard]] Source file(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(path(name).parent_path());
    write(name, text);
    return Source::file(path(name));
  }

  /// Such as "90".
  [[nodiscard]] std::string architecture() const {
    return detail::concat(device.compute_capability().major, device.compute_capability().minor);
  }

  void nvcc(const std::string& arguments) const {
    const std::string line = "cd '" + path("").string() + "' && '" + nvcc_path() + "' " + arguments;
    REQUIRE(std::system(line.c_str()) == 0);  // NOLINT(concurrency-mt-unsafe): no other thread uses signals
  }
};

std::string storing(const std::string& value) { return "__global__ void k(int* out) { *out = " + value + "; }\n"; }

const Source asking = Source::cuda("extern \"C\" __device__ int answer();\n" + storing("answer()"), "ask.cu");

constexpr const char* answer_ptx = R"(.version 7.8
.target sm_75
.address_size 64
.visible .func (.param .b32 result) answer() { st.param.b32 [result], 42; ret; }
)";

constexpr const char* ask_ptx = R"(.version 7.8
.target sm_75
.address_size 64
.extern .func (.param .b32 result) answer();
.visible .entry k(.param .u64 out) {
  .reg .b64 address;
  .reg .b32 value;
  { .param .b32 result; call.uni (result), answer, (); ld.param.b32 value, [result]; }
  ld.param.u64 address, [out];
  st.u32 [address], value;
  ret;
})";

/// Stores the integer that `body` leaves in `%value`. `pointer` is "i32*" or "ptr".
std::string ir_of(const std::string& pointer, const std::string& declaration, const std::string& body) {
  const std::string kernel = pointer == "ptr" ? "ptr" : "void (i32*)*";
  // The libNVVM of CUDA 12.4 takes no shorter layout.
  return "target datalayout = \"e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-"
         "f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64\"\n"
         "target triple = \"nvptx64-nvidia-cuda\"\n" +
         declaration + "\ndefine void @k(" + pointer + " %out) {\n%old = load i32, " + pointer + " %out\n" +
         "%real = sitofp i32 %old to float\n" + body + "\nstore i32 %value, " + pointer + " %out\nret void\n}\n" +
         "!nvvm.annotations = !{!0}\n!0 = !{" + kernel + " @k, !\"kernel\", i32 1}\n" +
         "!nvvmir.version = !{!1}\n!1 = !{i32 2, i32 0}\n";
}

/// 1000 acos(-1), through libdevice.
std::string pi_ir(const std::string& pointer) {
  return ir_of(pointer, "declare float @__nv_acosf(float)",
               "%pi = call float @__nv_acosf(float %real)\n%many = fmul float %pi, 1000.0\n"
               "%value = fptosi float %many to i32");
}

void save_as_bitcode(const std::string& text, const std::filesystem::path& path) {
  const auto module = detail::llvm::Module::parse(text, "text").value();
  const auto save =
      module.api().library.file.function<int (*)(detail::llvm::Ref, const char*)>("LLVMWriteBitcodeToFile");
  REQUIRE(save.value()(module.native_handle(), path.c_str()) == 0);
}

TEST_CASE_FIXTURE(Programs, "both compilers of CUDA C++ take the options alike" * needs_toolkit()) {
  const std::string odd = "a \"b' $(c) `d` \\ \xE9;";
  write("step.h", "#error the header in memory comes first\n");
  static_cast<void>(file(odd + "/include/far.h", "constexpr int far = 20;\n"));
  static_cast<void>(file(odd + "/near.h", "constexpr int near = 300;\n"));
  const Source source = file(odd + "/source/" + odd + ".cu",
                             "\xEF\xBB\xBF// caf\xE9\r\n#include <far.h>\r\n#include \"../near.h\"\r\n"
                             "#include \"detail/step.h\"\r\n#ifdef GONE\r\n#error\r\n#endif\r\n"
                             "template <class T> __device__ T scale = 2;\r\n"
                             "template <class T> __global__ void k(T* out) {\r\n"
                             "  *out = scale<T> * (step + far + near + TIMES(ONE, 4000)) + sizeof(TEXT) * 10000;\r\n}");
  for (const Compiler compiler : {Compiler::nvrtc, Compiler::nvcc}) {
    const auto loaded =
        device.load(source, {.defines = {{"ONE"}, {"TIMES(a, b)", "((a) *\n(b))"}, {"TEXT", "\"$x, 'y'\""}, {"GONE"}},
                             .include_paths = {path(odd + "/include")},
                             .headers = {{"detail/step.h", "using Step = int; constexpr Step step = 1;"}},
                             .instantiate = {"k<Step>", "&scale<Step>"},
                             .flags = {"-U", "GONE"},
                             .compiler = compiler});
    CHECK(result_of(loaded, "k<Step>") == 88'642);
    CHECK(loaded->kernel("k<int>").value() == loaded->kernel("k<Step>").value());
    CHECK(stream.download(global<int>(*loaded, "&scale<Step>").value()).value() == Ints{2});
    CHECK_FALSE(mentions(loaded->build().ptx, "gpux_"));
    CHECK(loaded->build().compiler.starts_with(compiler == Compiler::nvcc ? "nvcc 1" : "NVRTC 1"));
    CHECK(loaded->build().cubin.empty() == !is_on_gpu());
  }
}

TEST_CASE_FIXTURE(Programs, "an ordinary project's file loads as it is" * needs_toolkit()) {
  const auto loaded = device.load(file("project.cu", R"(
    #include <array>
    #include <cstdint>
    namespace {
    template <int N> __global__ void fill(std::int32_t* out) { *out = std::array{N, 1}.size() * N; }
    }
    static __global__ void zero(int* out) { *out = 0; }
    int main() { fill<21><<<1, 1>>>(nullptr); zero<<<1, 1>>>(nullptr); })"));
  CHECK(result_of(loaded, "fill") == 42);
  CHECK(result_of(loaded, "zero") == 0);
  CHECK(loaded->kernel("fill<21>").value().info().cpp_name == "(anonymous namespace)::fill<21>(int*)");
}

TEST_CASE_FIXTURE(Programs, "editing a header compiles again with either compiler" * needs_toolkit()) {
  for (const std::string opening : {"", "int host_code() { return 0; }\n"}) {
    const Source source = file("k.cu", opening + "#include \"outer.h\"\n" + storing("value"));
    write("outer.h", "#include \"inner.h\"\n");
    write("inner.h", "constexpr int value = 1;\n#warning mind this\n");
    const Build cold = device.load(source).value().build();
    const auto warm = device.load(source);
    CHECK_FALSE(cold.from_cache);
    CHECK(cold.compiler.starts_with(opening.empty() ? "NVRTC" : "nvcc"));
    CHECK(mentions(cold.log, "mind this"));
    CHECK(warm->build().from_cache);
    CHECK(warm->build().log == cold.log);
    CHECK(warm->build().ptx == cold.ptx);
    CHECK(result_of(warm) == 1);
    write("inner.h", "constexpr int value = 2;\n");
    CHECK(result_of(device.load(source)) == 2);
  }
}

TEST_CASE_FIXTURE(Programs, "nvcc includes nothing from beside its temporary folder" * needs_toolkit()) {
  const std::string beside = path("").parent_path().filename();
  write("x.h", "#error this is where the name leads from the temporary folder\n");
  static_cast<void>(file(beside + "/x.h", "constexpr int value = 5;\n"));
  const Source source = file("a/b/k.cu", "#include \"../../" + beside + "/x.h\"\n" + storing("value"));
  CHECK(result_of(device.load(source, {.headers = {{"any.h", ""}}, .compiler = Compiler::nvcc})) == 5);
}

TEST_CASE_FIXTURE(Programs, "every option is in the cache's key" * needs_toolkit()) {
  const Source source = file("k.cu", "template <int> __global__ void t() {}\n" + storing("1"));
  const std::vector<BuildOptions> all{{},
                                      {.defines = {{"A"}}},
                                      {.defines = {{"A", "2"}}},
                                      {.include_paths = {"tests"}},
                                      {.headers = {{"a.h", ""}}},
                                      {.instantiate = {"t<1>"}},
                                      {.architecture = "compute_75"},
                                      {.optimization = 0},
                                      {.fast_math = true},
                                      {.line_info = is_on_gpu()},
                                      {.max_registers = 32},
                                      {.relocatable = true},
                                      {.flags = {"-w"}}};
  for (const bool is_warm : {false, true}) {
    for (const BuildOptions& options : all) {
      CAPTURE(&options - all.data());
      const auto loaded = device.load(source, options);
      CHECK(loaded->build().from_cache == is_warm);
      CHECK(result_of(loaded) == 1);
    }
  }
  CHECK_FALSE(device.load(source, {.cache = false})->build().from_cache);
}

TEST_CASE_FIXTURE(Programs, "options reach the code" * needs_toolkit()) {
  const Source source =
      Source::cuda("#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n" +
                   storing("cuda::std::int32_t(__half2float(__half(sinf(*out + 1)))) + __CUDA_ARCH__"));
  CHECK(result_of(device.load(source)) == std::stoi(architecture()) * 10);
  CHECK(result_of(device.load(Source::cuda(storing("__CUDA_ARCH__")), {.architecture = "compute_75"})) == 750);

  const Source sine = Source::cuda(storing("sinf(*out)"));
  const Build plain = compile(sine).value();
  const Build fast = compile(sine, {.architecture = "sm_90a", .fast_math = true, .line_info = true}).value();
  for (const char* sign : {"sin.approx", ".loc\t", ".target sm_90a"}) {
    CHECK(mentions(fast.ptx, sign));
    CHECK_FALSE(mentions(plain.ptx, sign));
  }
  const Build flagged =
      compile(sine, {.line_info = true, .flags = {"-arch", "sm_90a", "--use_fast_math", "-lineinfo"}}).value();
  CHECK(flagged.ptx == fast.ptx);
  CHECK(plain.cubin.empty());
  CHECK(fast.cubin.starts_with("\177ELF"));
}

TEST_CASE_FIXTURE(Programs, "a refusal has the compiler's words and the user's names" * needs_toolkit()) {
  const auto wrong = device.load(Source::cuda("\n" + storing("nonsense"), "mine.cu"));
  CHECK(fails(wrong, Errc::compile_failed, "mine.cu(2): error: identifier \"nonsense\""));
  CHECK_FALSE(mentions(wrong.error().message(), "gpux-"));
  const Source source = Source::cuda(storing("1"));
  CHECK(fails(device.load(source, {.flags = {"--no-such"}, .compiler = Compiler::nvrtc}), Errc::compile_failed,
              "no-such"));
  CHECK(fails(device.load(source, {.instantiate = {"absent<int>"}, .compiler = Compiler::nvrtc}), Errc::compile_failed,
              "absent"));
  CHECK(fails(device.load(source, {.flags = {"-Xcompiler=$(true)"}, .compiler = Compiler::nvcc}),
              Errc::invalid_argument, "shell"));
}

TEST_CASE_FIXTURE(Programs, "bad options are refused before any compiler is sought") {
  const auto refuses = [&](const BuildOptions& options, const char* mentioning) {
    return fails(device.load(Source::ptx(answer_ptx), options), Errc::invalid_argument, mentioning);
  };
  CHECK(refuses({.defines = {{"N=4"}}}, "N=4"));
  CHECK(refuses({.headers = {{"../a.h", ""}}}, "../a.h"));
  CHECK(refuses({.headers = {{"a.h", ""}, {"a.h", ""}}}, "two headers"));
  CHECK(refuses({.instantiate = {"k<int>"}}, "not CUDA C++"));
  for (const char* name : {"90", "sm_", "sm_9", "sm_90x", "sm_090", "lto_90"})
    CHECK(refuses({.architecture = name}, name));
  CHECK(refuses({.optimization = 4}, "0 to 3"));
  CHECK(refuses({.max_registers = 256}, "16 to 255"));
  CHECK(refuses({.flags = {"-I"}}, "needs a value"));
  CHECK(fails(device.link({}), Errc::invalid_argument, "no sources"));
  CHECK(fails(device.load(Source::cuda(""), {.toolkit = path("absent")}), Errc::not_found, path("absent").string()));
}

TEST_CASE_FIXTURE(Programs, "PTX is linked with or without a toolkit") {
  for (const BuildOptions& options : {BuildOptions{}, BuildOptions{.toolkit = path("absent")}}) {
    const auto linked = device.link({Source::ptx(ask_ptx), Source::bytes(answer_ptx)}, options);
    CHECK(result_of(linked) == 42);
    CHECK(result_of(device.load(Source::ptx(linked->build().ptx))) == 42);
    CHECK(fails(stream.launch(linked->kernel("k").value(), one_thread, 1.0), Errc::argument_mismatch));
    CHECK(fails(device.link({Source::ptx(ask_ptx)}, options), Errc::compile_failed, "answer"));
    CHECK(fails(device.link({Source::ptx(answer_ptx), Source::ptx(answer_ptx)}, options), Errc::compile_failed,
                "answer"));
  }
}

TEST_CASE_FIXTURE(Programs, "sources of different formats are linked" * needs_toolkit()) {
  CHECK(result_of(device.link({asking, Source::ptx(answer_ptx)})) == 42);
  const Source ir = Source::ir(ir_of("i32*", "declare i32 @answer()", "%value = call i32 @answer()"));
  const Source answer = Source::cuda(
      "extern \"C\" { __device__ int base = BASE; __device__ int answer() { return base; } }\n"
      "template <int N> __global__ void more(int* out) { *out = base + N; }");
  const auto linked = device.link({ir, answer}, {.defines = {{"BASE", "5"}}, .instantiate = {"more<2>"}});
  CHECK(result_of(linked) == 5);
  stream.copy(Ints{10}, global<int>(*linked, "base").value()).value();
  CHECK(result_of(linked, "more<2>") == 12);
}

TEST_CASE_FIXTURE(Programs, "only an inline or private name may be defined twice" * needs_toolkit()) {
  const std::string shared = R"(
    #include <cooperative_groups.h>
    static __device__ int own = 1;
    template <class T> __device__ T each = 2;
    inline __device__ __noinline__ int both() { return each<int> + cooperative_groups::this_thread_block().size(); }
    static __global__ void hidden() { __shared__ int tile[2]; tile[own] = 1; printf("%d", tile[threadIdx.x]); }
  )";
  const Source first = Source::cuda(shared + "extern \"C\" __device__ int answer() { return both() + own++; }", "a.cu");
  const Source second =
      Source::cuda(shared + "extern \"C\" __device__ int answer();" + storing("answer() + both() + own"));
  const auto linked = device.link({first, second});
  CHECK(result_of(linked) == 8);
  CHECK(fails(linked->kernel("hidden"), Errc::invalid_argument, "private to different sources"));
  const BuildOptions for_gpu{.architecture = "sm_90"};
  CHECK(link({first, second}, for_gpu).value().cubin.starts_with("\177ELF"));
  CHECK(fails(link({first, Source::ptx(answer_ptx)}, for_gpu), Errc::compile_failed, "multiple definition of answer"));
  CHECK(fails(device.link({first, Source::ptx(answer_ptx)}), Errc::compile_failed, "multiple definition of answer"));
}

TEST_CASE_FIXTURE(Programs, "IR is linked with libdevice" * needs_toolkit()) {
  const auto loaded = device.load(file("pi", pi_ir("i32*")));
  CHECK(result_of(loaded) == 3141);
  CHECK(loaded->build().compiler.starts_with("libNVVM"));
  CHECK(fails(device.load(Source::ir(ir_of("i32*", "", "%value = add i32 %value, 1"), "loop.ll")), Errc::compile_failed,
              "loop.ll"));
}

TEST_CASE("nvJitLink is given each level of optimisation in a form that it takes" * needs_toolkit()) {
  const std::vector sources{Source::ptx(ask_ptx), Source::ptx(answer_ptx)};
  for (const int level : {0, 1, 2, 3}) {
    CHECK(link(sources, {.architecture = "sm_90", .optimization = level}).value().cubin.starts_with("\177ELF"));
  }
}

TEST_CASE("what is too new for the toolkit is left to the driver, as PTX" * needs_toolkit()) {
  const auto build_for = [](Version capability, const std::vector<Source>& sources, Compiler compiler) {
    using detail::compile::Destination;
    const Destination gpu{.kind = Destination::Kind::gpu, .compute_capability = capability, .driver_version = {99, 0}};
    return detail::compile::build(sources, {.compiler = compiler}, gpu).value().code;
  };
  CHECK_FALSE(build_for({99, 0}, {Source::cuda(storing("1"))}, Compiler::nvrtc).is_cubin);
  CHECK_FALSE(build_for({99, 0}, {Source::ir(pi_ir("i32*"))}, Compiler::nvvm).is_cubin);

  const Source newer = Source::ptx(".version 99.0\n.target sm_75\n.address_size 64\n.entry other() { ret; }");
  CHECK_FALSE(build_for({9, 0}, {Source::ptx(answer_ptx), newer}, Compiler::automatic).is_cubin);
  CHECK(build_for({9, 0}, {Source::ptx(answer_ptx), Source::ptx(ask_ptx)}, Compiler::automatic).is_cubin);
}

TEST_CASE_FIXTURE(Programs, "libLLVM takes the IR that libNVVM cannot" * needs_llvm()) {
  const std::string text = ir_of("ptr", "", "%value = mul i32 %old, -9");
  const auto loaded = device.load(Source::ir(text), {.toolkit = path("absent")});
  CHECK(result_of(loaded) == 9);
  CHECK(loaded->build().compiler.starts_with("LLVM"));

  save_as_bitcode(text, path("bitcode"));
  CHECK(result_of(device.load(Source::file(path("bitcode")))) == 9);
  CHECK(fails(device.load(Source::bytes(read("bitcode").substr(0, 200))), Errc::compile_failed));

  CHECK(fails(device.load(Source::ir(pi_ir("ptr")), {.toolkit = path("absent")}), Errc::not_found, "libdevice"));
  if (!needs_toolkit().data) CHECK(result_of(device.load(Source::ir(pi_ir("ptr")))) == 3141);
  CHECK(fails(device.load(Source::ir("target triple = \"x86_64-linux-gnu\""), {.compiler = Compiler::llvm}),
              Errc::compile_failed, "x86_64"));
  const Source fatal = Source::ir(ir_of("ptr", "declare i32 @llvm.x86.rdpid()", "%value = call i32 @llvm.x86.rdpid()"));
  CHECK(fails(device.load(fatal), Errc::compile_failed, "Cannot select"));
}

TEST_CASE_FIXTURE(Programs, "a cubin runs on its GPU and its launches are checked" * needs_toolkit()) {
  const Source source = Source::cuda("__device__ int base = 7;\n" + storing("base"));
  const std::string cubin = compile(source, {.architecture = "sm_" + architecture()}).value().cubin;
  CHECK(fails(device.load(Source::bytes(cubin.substr(0, cubin.size() / 2), "half")), Errc::compile_failed, "half"));
  CHECK(compile(Source::bytes(cubin)).value().kernels.at(0).cpp_name == "k(int*)");
  const std::string other = architecture() == "75" ? "sm_80" : "sm_75";
  CHECK(fails(device.load(Source::bytes(compile(source, {.architecture = other})->cubin)), Errc::unsupported, other));
  if (!is_on_gpu()) return;

  const auto loaded = device.load(file("k.cubin", cubin));
  CHECK(result_of(loaded) == 7);
  CHECK(stream.download(global<int>(*loaded, "base").value()).value() == Ints{7});
  CHECK(fails(stream.launch(loaded->kernel("k").value(), one_thread, 1), Errc::argument_mismatch, "argument 1"));
  CHECK(fails(stream.launch(loaded->kernel("k").value(), one_thread), Errc::argument_mismatch, "1 argument"));
}

TEST_CASE_FIXTURE(Programs, "a fatbin gives its best code or says what it lacks" * needs_toolkit()) {
  const std::string real = "sm_" + architecture();
  const Build old = compile(Source::cuda(storing("1"))).value();
  write("k.ptx", old.ptx);
  write("k.cubin", compile(Source::cuda(storing("2")), {.architecture = real})->cubin);
  const auto fatbin = [&](const std::string& images) {
    const std::string line =
        "cd '" + path("").string() + "' && '" + toolkit_folder() + "/bin/fatbinary' --create=k.fatbin" + images;
    REQUIRE(std::system(line.c_str()) == 0);  // NOLINT(concurrency-mt-unsafe): no other thread uses signals
    return device.load(Source::file(path("k.fatbin")));
  };
  const std::string text = " --image3=kind=ptx,sm=75,file=k.ptx";
  const std::string code = " --image3=kind=elf,sm=" + architecture() + ",file=k.cubin";
  CHECK(result_of(fatbin(text)) == 1);
  const auto both = fatbin(text + code);
  CHECK(result_of(both) == (is_on_gpu() ? 2 : 1));
  CHECK(fails(stream.launch(both->kernel("k").value(), one_thread, 1.0), Errc::argument_mismatch));
  const auto machine_only = fatbin(code);
  CHECK((is_on_gpu() ? result_of(machine_only) == 2
                     : fails(machine_only, Errc::unsupported, "only machine code for " + real)));
}

TEST_CASE_FIXTURE(Programs, "objects and libraries are linked" * needs_toolkit()) {
  write("answer.cu", "extern \"C\" __device__ int answer() { return 42; }\n");
  nvcc("-dc -arch=sm_" + architecture() + " answer.cu");
  nvcc("-lib answer.o -o answer.a");
  for (const char* name : {"answer.o", "answer.a"}) {
    CHECK(result_of(device.link({asking, Source::file(path(name))})) == 42);
    CHECK(result_of(device.link({Source::file(path(name)), asking})) == 42);
    const Build build = link({asking, Source::file(path(name))}, {.architecture = "sm_" + architecture()}).value();
    CHECK(build.cubin.starts_with("\177ELF"));
    CHECK(to_string(build.kernels.at(0)) == "_Z1kPi(u64)");
  }
  CHECK(fails(device.load(Source::file("/bin/sh")), Errc::compile_failed, "without device code"));
}

TEST_CASE_FIXTURE(Programs, "a kernel tells what it takes of the device" * needs_toolkit()) {
  const Source source = Source::cuda(R"(
    __constant__ int table[8];
    __global__ void __launch_bounds__(200) k(int* out, int i) {
      __shared__ int tile[100];
      volatile int own[64];
      own[i] = tile[threadIdx.x] = table[i];
      __syncthreads();
      *out = tile[i] + own[*out];
    }
    __global__ void hungry(float* data) {
      float kept[64];
      for (int i = 0; i < 64; ++i) kept[i] = data[i * threadIdx.x];
      __syncthreads();
      for (int i = 0; i < 64; ++i) data[i + threadIdx.x] = kept[i];
    })");
  const Program<> loaded = device.load(source).value();
  const Kernel<> bounded = loaded.kernel("k").value();
  const KernelResources resources = bounded.resources();
  CHECK(resources.registers.has_value() == is_on_gpu());
  CHECK(resources.shared_bytes == 400);
  CHECK(resources.constant_bytes == 32);
  CHECK(resources.local_bytes == 256);
  CHECK(resources.threads_per_block == 200);
  CHECK(loaded.build().time.count() > 0);

  const Limits limits = device.limits();
  const Dim3 block = bounded.suggested_block().value();
  const Occupancy occupancy = bounded.occupancy(block).value();
  CHECK(block == Dim3(limits.threads_per_multiprocessor % 192 == 0 ? 192 : 128));
  CHECK(occupancy.fraction == 1.0);
  CHECK(occupancy.blocks * limits.multiprocessors == bounded.resident_blocks(block).value());
  CHECK(bounded.suggested_block(0, limits.shared_bytes_per_block / 40).value() == Dim3(32));
  CHECK(fails(bounded.suggested_block(0, SIZE_MAX), Errc::invalid_argument, "shared memory"));
  CHECK(fails(bounded.occupancy(256), Errc::invalid_argument, "200"));
  CHECK(fails(Kernel<>().suggested_block(), Errc::expired));
  if (!is_on_gpu()) return;

  CHECK(loaded.kernel("hungry")->resources().registers > 32);
  for (const Source& limited : {source, Source::ptx(loaded.build().ptx)}) {
    CHECK(device.load(limited, {.max_registers = 32})->kernel("hungry")->resources().registers <= 32);
  }
}

}  // namespace
}  // namespace gpux::test
