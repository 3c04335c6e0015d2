// The gpux command, run as a user runs it.
#include "command.hpp"

#include <cstdlib>
#include <regex>

#include "compile/found.hpp"

namespace {

const std::string add = "gpux run k.ptx add --grid 1 --block 2 ";
const std::string pair = "gpux run k.ptx pair --grid 1 --block 1 ";
const std::string echo = "gpux run k.ptx echo --grid 1 --block 1 i8:-5 bf16:1 i64:-0x100000000 f32:2.5 f64:1e300 ";

TEST_CASE_FIXTURE(Command, "run reads inputs and writes outputs, which start as zeros") {
  write("a: b", bytes_of({1, 2}));
  succeeds(add + "'in:a: b' 'out:c:d:i32:3' i32:10");
  CHECK(read("c:d") == bytes_of({11, 12, 0}));
  CHECK(out + err == "");
  succeeds("cat c:d | " + add + "in:/dev/stdin 'inout:a: b' i32:0 --engine interpreter --threads 1");
  CHECK(read("a: b") == bytes_of({12, 14}));
}

TEST_CASE_FIXTURE(Command, "a file named twice gives two buffers") {
  write("a", bytes_of({1, 2}));
  succeeds(add + "in:a out:a:i32:2 i32:10");
  CHECK(read("a") == bytes_of({11, 12}));
  fails(add + "inout:a inout:./a i32:0", 2, "same file");
}

TEST_CASE_FIXTURE(Command, "an inout array keeps its shape, order and byte order") {
  const std::string header = "{'descr': '>i4', 'fortran_order': True, 'shape': (2, 2), }";
  write("a.NPY", npy(header, bytes_of({1 << 24, 3 << 24, 2 << 24, 4 << 24}), 2));
  succeeds(add + "in:a.NPY out:b.npy:i32:2 i32:10");
  CHECK(read("b.npy").substr(128) == bytes_of({11, 12}));
  succeeds(add + "in:b.npy inout:a.NPY i32:0");
  CHECK(read("a.NPY") == npy(header, bytes_of({12 << 24, 3 << 24, 14 << 24, 4 << 24}), 2));
}

TEST_CASE_FIXTURE(Command, "scalars and structs reach the kernel, and standard output is its printf alone") {
  succeeds(echo + "bytes:0100FEff");
  CHECK(out == "-5 3f80 -4294967296 2.5 1e+300 1 -2\n");
}

TEST_CASE_FIXTURE(Command, "the shape and the shared memory are those asked for") {
  succeeds("gpux run k.ptx info --grid 2,3 --block 4,5,6 --shared 8 out:shape:u32:2");
  CHECK(read("shape") == bytes_of({231, 456}));
}

TEST_CASE_FIXTURE(Command, "an empty grid and empty buffers are no error") {
  write("a", "");
  succeeds("gpux run k.ptx add --grid 0 --block 1 in:a out:b:f32:0 i32:0");
  CHECK(files().at("b").empty());
}

TEST_CASE_FIXTURE(Command, "each repeat starts from the same buffers and module variables") {
  write("total", bytes_of({10}));
  succeeds("gpux run --repeat 3 k.ptx count --grid 1 --block 1 inout:total");
  CHECK(read("total") == bytes_of({11}));
  CHECK(std::regex_match(err, std::regex(R"(best \d+\.\d{3} ms\n)")));
}

TEST_CASE_FIXTURE(Command, "a mistake on the command line exits with 2") {
  fails("gpux", 2, "inspect");
  fails("gpux launch", 2, "launch");
  fails("gpux run k.ptx add --block 1", 2, "--grid");
  fails("gpux run k.ptx add --block 1 --grid 1,1,1,1", 2, "three");
  fails("gpux run k.ptx add --block 1 --grid 2,", 2, "whole number");
  fails("gpux run k.ptx add --block 1 --grid 4294967296", 2, "outside");
  fails(add + "--threads 0", 2, "--threads");
  fails(add + "--shared -1", 2, "--shared");
  fails(add + "--backend opencl", 2, "opencl");
  fails(add + "in:a in:a i32:2147483648", 2, "argument 3");
}

TEST_CASE_FIXTURE(Command, "an error exits with 1") {
  write("a", bytes_of({1, 2}));
  write("a.npy", "1,2\n");
  write("bad.ptx", ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() {\n  frobnicate;\n}\n");
  fails("gpux run absent.ptx add --grid 1 --block 1", 1, "absent.ptx");
  fails("gpux run bad.ptx k --grid 1 --block 1", 1, "frobnicate");
  fails("gpux inspect bad.ptx", 1, "bad.ptx:5");
  fails("gpux run k.ptx ad --grid 1 --block 1", 1, "add");
  fails(add + "in:absent inout:a i32:0", 1, "absent");
  fails(add + "in:. inout:a i32:0", 1, "directory");
  fails(add + "in:a.npy inout:a i32:0", 1, "a.npy");
  fails(add + "in:a inout:a", 1, "add");
  fails(add + "in:a inout:a f32:1", 1, "argument 3");
  fails(add + "in:a out:b:f64:0x100000000000 i32:0", 1, "b: allocate: 140737488355328 bytes");
  fails(echo + "bytes:01", 1, "argument 6");
}

TEST_CASE_FIXTURE(Command, "a fault exits with 3") {
  write("a", bytes_of({1}));
  fails(add + "inout:a out:b:i32:2 i32:0", 3, "[out-of-bounds]");
}

TEST_CASE_FIXTURE(Command, "under --check an out buffer is uninitialised") {
  fails(add + "out:a:i32:2 out:b:i32:2 i32:0 --check", 3, "[uninitialized]");
  fails(add + "out:a:i32:2 out:b:i32:2 i32:0 --check --backend cuda", 2, "--backend host");
}

TEST_CASE_FIXTURE(Command, "a failed write leaves every file as it was") {
  write("a", bytes_of({7}));
  fails(pair + "inout:a out:absent/b:i32:1", 1, "absent/b");
  fails("ulimit -f 16; " + pair + "inout:a out:b:i32:100000", 1, "cannot write b");
  fails(echo + "bytes:00000000 >/dev/full", 1, "standard output");
}

TEST_CASE_FIXTURE(Command, "inspect lists kernels and variables") {
  succeeds("gpux inspect k.ptx");
  CHECK(mentions(out, "add(u64, u64, u32)"));
  CHECK(mentions(out, "weights: const b8[16], 16 bytes"));
  CHECK(mentions(out, "host: runs"));

  write("cluster.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() .explicitcluster { ret; }\n");
  succeeds("gpux inspect cluster.ptx");
  CHECK(mentions(out, "host: cannot run"));
}

constexpr const char* ramp_source = R"(#include "step.h"
template <class T> __global__ void ramp(T* out) { out[threadIdx.x] = FIRST + step * threadIdx.x; }
)";

TEST_CASE_FIXTURE(Command, "run takes CUDA C++ and instantiates a template" * gpux::test::needs_toolkit()) {
  std::filesystem::create_directory(path("my \"headers\""));
  write("my \"headers\"/step.h", "constexpr int step = 3;\n");
  write("it's a.cu", ramp_source);
  const std::string run = R"(gpux run -I 'my "headers"' "it's a.cu" --grid 1 --block 2 )";
  succeeds(run + "-DFIRST=100 'ramp<int>' out:a:i32:2");
  CHECK(read("a") == bytes_of({100, 103}));
  CHECK(out + err == "");
  succeeds("cat it*.cu | gpux run -I my* /dev/stdin -DFIRST 'ramp<short>' --grid 1 --block 2 out:a:i16:2");
  CHECK(read("a") == bytes_of<short>({1, 4}));
  fails(run + "-D FIRST=1 'ramp<int>' out:a:i32:1", 3, "it's a.cu:2");
  fails(run + "--compiler nvrtc 'ramp<int>' out:a:i32:2", 1, "FIRST");
  fails(run + "-O4 'ramp<int>' out:a:i32:2", 1, "from 0 to 3");
  fails(run + "--compiler gcc ramp", 2, "gcc");
}

TEST_CASE_FIXTURE(Command, "a second process finds the code in the cache without NVRTC" * gpux::test::needs_toolkit()) {
  write("step.h", "constexpr int step = 3;\n");
  write("k.cu", ramp_source);
  const std::string inspect = "LD_DEBUG=files GPUX_CACHE_DIR=cache gpux inspect -DFIRST --instantiate 'ramp<int>' k.cu";
  succeeds(inspect);
  CHECK(mentions(err, "libnvrtc"));
  CHECK(mentions(out, "C++: ramp<int>(int*)"));
  succeeds(inspect);
  CHECK_FALSE(mentions(err, "libnvrtc"));
  CHECK(mentions(out, "from the cache"));
  succeeds(inspect + " --no-cache");
  CHECK_FALSE(mentions(out, "from the cache"));
  succeeds("GPUX_CACHE_DIR=cache gpux cache clear && " + inspect);
  CHECK_FALSE(mentions(out, "from the cache"));
}

TEST_CASE_FIXTURE(Command, "a header with a byte-order mark is left to nvcc" * gpux::test::needs_toolkit()) {
  write("a.h", "\xEF\xBB\xBF#pragma once\r\n__global__ void k() {}\r\n");
  write("k.cu", "#include \"a.h\"\n");
  succeeds("gpux compile --no-cache k.cu");
  CHECK(mentions(out, ".entry _Z1kv"));
  if (shell("gpux compile --no-cache --compiler nvrtc k.cu") != 0) CHECK(mentions(err, "byte-order mark"));
}

TEST_CASE_FIXTURE(Command, "a launch in a comment needs no host compiler" * gpux::test::needs_toolkit()) {
  write("k.cu", "// Launch it as k<<<1, 1>>>().\n__global__ void k() {}\n");
  succeeds("NVCC_CCBIN=absent gpux compile --no-cache k.cu");
  CHECK(mentions(out, ".entry _Z1kv"));
}

TEST_CASE_FIXTURE(Command,
                  "a second process does not ask libNVVM again for what it refused" * gpux::test::needs_llvm()) {
  write("k.ll", "define ptx_kernel void @k(ptr %out) {\nstore i32 7, ptr %out\nret void\n}\n");
  const std::string compile = "LD_DEBUG=files GPUX_CACHE_DIR=cache gpux compile k.ll";
  succeeds(compile + " >/dev/null 2>&1 && " + compile);
  CHECK(mentions(out, ".entry k"));
  CHECK_FALSE(mentions(err, "libnvvm"));
}

TEST_CASE_FIXTURE(Command, "compile refuses a file that is in no format") {
  write("empty.cubin", "");
  write("page.fatbin", "<html>Not found</html>");
  fails("gpux compile empty.cubin", 1, "empty.cubin is not a cubin: it is empty");
  fails("gpux compile page.fatbin", 1, "page.fatbin is not a fatbin");
  fails("gpux compile --embed code /dev/stdin <page.fatbin", 1, "stdin is not PTX");
  succeeds("cp k.ptx k.o && gpux compile k.o");
}

TEST_CASE_FIXTURE(Command, "compile writes PTX or a cubin or a header" * gpux::test::needs_toolkit()) {
  write("a $1#.h", "#define TEXT \"a\\\\b%%\"\n");
  write("k.cu", "#include \"a $1#.h\"\n__device__ int get();\n__global__ void k() { printf(TEXT \"%d\", get()); }\n");
  write("get.cu", "__device__ int get() { return 7; }\n");
  succeeds("gpux compile --relocatable k.cu -o 'k 1.ptx' --depfile k.d");
  CHECK(read("k.d").starts_with("k\\ 1.ptx: \\\n  k.cu"));
  CHECK(mentions(read("k.d"), "a\\ $$1\\#.h"));
  fails("gpux compile --relocatable k.cu --embed code -o 'a $1#.h'", 1, "would replace the included file");
  succeeds("gpux run 'k 1.ptx' k --link get.cu --grid 1 --block 1");
  CHECK(out == "a\\b%7");

  succeeds("gpux compile k.cu get.cu --arch sm_90 -o k.cubin && gpux inspect k.cubin");
  CHECK(mentions(out, "C++: k()"));
  CHECK(mentions(out, "host: cannot run it: k.cubin: it is a cubin"));
  write("print.cpp",
        "#include \"k.hpp\"\nextern \"C\" long write(int, const void*, unsigned long);\n"
        "int main() { return write(1, code.data(), code.size()) < 0; }\n");
  succeeds("gpux compile k.cubin --arch sm_90 --emit cubin --embed code >k.hpp && c++ -std=c++20 print.cpp && ./a.out");
  CHECK(out == read("k.cubin"));
}

TEST_CASE_FIXTURE(Command, "compile refuses what would lose a file") {
  fails("gpux compile k.ptx -o ./k.ptx", 1, "would replace the source");
  fails("gpux compile k.ptx -o a --depfile a", 1, "same file");
  fails("gpux compile k.ptx -o k.cubin", 1, "--arch sm_90");
  fails("gpux compile k.ptx --embed 'a; b'", 1, "identifier");
  fails("gpux compile k.ptx --depfile a", 2, "--output");
  write("a.cu", "");
  fails("GPUX_TOOLKIT=absent gpux compile a.cu -o k.ptx", 1, "looked only in absent");
}

TEST_CASE_FIXTURE(Command, "info describes the host, with or without a GPU") {
  succeeds("gpux info");
  CHECK(mentions(out, "compute capability 8.0"));
  succeeds("gpux info --json | python3 -m json.tool");
  CHECK(mentions(out, R"("compute_capability": "8.0")"));
}

}  // namespace
