// The parts of compiling that need no compiler: names, formats, and the search for a toolkit.
#include <cstdlib>
#include <optional>
#include <random>
#include <string>

#include <gpux/compile.hpp>
#include <gpux/compile/cpp_name.hpp>
#include <gpux/compile/process.hpp>
#include <gpux/compile/toolkit.hpp>
#include <gpux/compile/unit.hpp>

#include "compile/found.hpp"
#include "support/fails.hpp"
#include "support/scoped_variable.hpp"
#include "tools/scratch.hpp"

namespace gpux::detail::compile {
namespace {

using test::fails;

Declarations declaring(const Words& symbols) {
  std::string text = ".version 7.0\n.target sm_75\n.address_size 64\n";
  for (const std::string& symbol : symbols) text += ".entry " + symbol + "() { ret; }\n";
  const Source source = Source::ptx(text, "names.ptx");
  return build({&source, 1}, {}, {}).value().declarations;
}

TEST_CASE("a kernel is found by as much of its name as tells it apart") {
  const Words symbols{"plain",
                      "_Z5scalePfi",
                      "_Z5scalePKdi",
                      "_ZN4blas4axpyIfLj128EEEvPT_",
                      "_ZN4blas4axpyIjLj128EEEvPT_",
                      "_ZN4blas5plainEv",
                      "_ZN1a4sameEv",
                      "_ZN1b4sameEv",
                      "_ZN34_GLOBAL__N__992e0988_4_m_cu__Z2hhi6hiddenIN2ns3BoxIiEEEEvT_",
                      "__nv_static_25__0f4af221_4_k_cu_12345678__Z4oncev",
                      "_Z3sumv",
                      "_Z3sumIiEvv"};
  const Declarations declarations = declaring(symbols);
  const auto index_of = [&](std::string_view name) {
    return find_kernel(declarations, name).value() - declarations.build.kernels.data();
  };
  for (const std::string& symbol : symbols) CHECK(index_of(symbol) == &symbol - symbols.data());
  for (const KernelInfo& kernel : declarations.build.kernels) {
    CHECK(find_kernel(declarations, kernel.cpp_name).value() == &kernel);
  }
  CHECK(index_of("::plain") == 0);
  CHECK(index_of("void scale( float *, int )") == 1);
  CHECK(index_of("scale(const double*, int)") == 2);
  CHECK(index_of("axpy<float,128>") == 3);
  CHECK(index_of("blas::axpy<unsigned, 128U>") == 4);
  CHECK(index_of("blas::plain") == 5);
  CHECK(index_of("b::same") == 7);
  CHECK(index_of("hidden") == 8);
  CHECK(index_of("hidden<ns::Box<int>>") == 8);
  CHECK(index_of("once") == 9);
  CHECK(index_of("sum") == 10);

  CHECK(fails(find_kernel(declarations, "scale"), Errc::invalid_argument,
              "scale(float*, int), scale(double const*, int)"));
  CHECK(fails(find_kernel(declarations, "same"), Errc::invalid_argument, "ambiguous"));
  CHECK(fails(find_kernel(declarations, "axpy<double, 128>"), Errc::not_found, "instantiate"));
  for (const char* name : {"", "xpy", "las::plain", "::same", "blas", "scale(float*)"}) {
    CHECK(fails(find_kernel(declarations, name), Errc::not_found, "blas::axpy<float, 128u>(float*)"));
  }
}

TEST_CASE("blanks between the tokens of a name make no difference, whatever the tokens") {
  const Words tokens{"a", "const", "unsigned", "int", "void", "12u", "::", "<", ">", "(", ")", ",", "*", "&", "\xE9"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string tight;
    std::string loose;
    for (auto count = random() % 9; count > 0; --count) {
      const std::string& token = tokens[random() % tokens.size()];
      tight += (!tight.empty() && is_word_part(tight.back()) && is_word_part(token[0]) ? " " : "") + token;
      loose += std::string(1 + random() % 2, ' ') + token;
    }
    const CppName one(tight);
    const CppName other(loose);
    REQUIRE(concat(one.path, '|', one.arguments, '|', one.parameters) ==
            concat(other.path, '|', other.arguments, '|', other.parameters));
  }
}

TEST_CASE("a format is told by the first bytes, the extension or the text") {
  const auto format_of = [](const std::string& bytes, const std::string& name) {
    return read_unit(Source::bytes(bytes, name)).value().format;
  };
  CHECK(format_of("BC\xC0\xDE", "a.cu") == Format::ir);
  CHECK(format_of("\x50\xED\x55\xBA", "a.ptx") == Format::fatbin);
  CHECK(format_of("!<arch>\n", "a") == Format::library);
  CHECK(format_of("", "A.CU") == Format::cuda);
  CHECK(format_of("", "a.ll") == Format::ir);
  CHECK(format_of("// of a __global__ function\r\n.version 8.0\n// __global__", "a.txt") == Format::ptx);
  CHECK(format_of("\xEF\xBB\xBF#include \"kernels.cuh\"", "a.cpp") == Format::cuda);
  CHECK(format_of("/* .version */\nextern \"C\" __global__ void k() {}", "stdin") == Format::cuda);
  CHECK(format_of("; comment\ndefine void @k() {", "stdin") == Format::ir);
  CHECK(fails(read_unit(Source::cuda("BC\xC0\xDE")), Errc::unsupported, "LLVM IR"));
  CHECK(fails(read_unit(Source::file("README.md", Format::cubin)), Errc::compile_failed, "not a cubin"));
}

struct Installations : ::Scratch {
  void make(const Words& files) const {
    for (const std::string& name : files) {
      std::filesystem::create_directories(path(name).parent_path());
      write(name, "");
    }
  }

  [[nodiscard]] std::string real(const std::string& name) const { return detail::real_path(path(name)); }
};

TEST_CASE_FIXTURE(Installations, "a toolkit is found as NVIDIA or conda or pip lays it out") {
  const std::string target(target_folder);
  const std::string packages = "venv/lib/python3.12/site-packages/nvidia/";
  make({"home/lib64/libnvrtc.so.13", "home/include/cuda_fp16.h", "home/include/cccl/cub", "conda/bin/nvcc",
        "conda/include/zlib.h", "conda/" + target + "/include/cuda_fp16.h", "conda/nvvm/lib64/libnvvm.so.4",
        packages + "cuda_nvrtc/lib/libnvrtc.so.12", packages + "cuda_runtime/include/cuda_fp16.h",
        packages + "cuda_cccl/include/cub", packages + "cu13/lib/libnvJitLink.so.13",
        packages + "cu13/nvvm/libdevice/libdevice.10.bc"});
  const test::ScopedVariable home("CUDA_HOME", path("home"));
  const test::ScopedVariable path_variable("CUDA_PATH", "");
  const test::ScopedVariable root("CUDA_ROOT", "");
  const test::ScopedVariable conda("CONDA_PREFIX", path("conda"));
  const test::ScopedVariable venv("VIRTUAL_ENV", path("venv"));

  Toolkits toolkits("", {});
  CHECK(toolkits.with(&Toolkit::nvrtc).nvrtc == real("home/lib64/libnvrtc.so.13"));
  CHECK(toolkits.with(&Toolkit::nvrtc).include_folders == Words{real("home/include"), real("home/include/cccl")});
  CHECK(toolkits.with(&Toolkit::nvcc).include_folders == Words{real("conda/" + target + "/include")});
  CHECK(toolkits.with(&Toolkit::nvvm).nvvm == real("conda/nvvm/lib64/libnvvm.so.4"));
  CHECK(toolkits.with(&Toolkit::jit_link).jit_link == real(packages + "cu13/lib/libnvJitLink.so.13"));
  CHECK(toolkits.with(&Toolkit::libdevice).libdevice == real(packages + "cu13/nvvm/libdevice/libdevice.10.bc"));
  for (const std::string& place : {path("home").string(), path("venv").string(), std::string("/usr/local/cuda")}) {
    CHECK(mentions(toolkits.where_it_looked(), place));
  }

  const Toolkit for_old_driver = Toolkits("", {12, 4}).with(&Toolkit::nvrtc);
  CHECK(for_old_driver.nvrtc == real(packages + "cuda_nvrtc/lib/libnvrtc.so.12"));
  CHECK(for_old_driver.include_folders ==
        Words{real(packages + "cuda_runtime/include"), real(packages + "cuda_cccl/include")});
  CHECK(Toolkits(path("conda"), {}).with(&Toolkit::nvrtc).nvrtc.empty());
  CHECK(fails(gpux::compile(Source::cuda(""), {.toolkit = path("home")}), Errc::not_found, "libnvrtc.so.13"));
}

TEST_CASE_FIXTURE(Installations, "either compiler does without the other" * test::needs_toolkit()) {
  const Source device_code = Source::cuda("__global__ void k() {}");
  std::filesystem::create_directories(path("nvcc"));
  std::filesystem::create_directory_symlink(test::toolkit_folder() + "/bin", path("nvcc/bin"));
  make({"odd \"$folder/file"});
  const test::ScopedVariable temporary("TMPDIR", path("odd \"$folder"));
  const Build build = gpux::compile(device_code, {.architecture = "sm_80", .toolkit = path("nvcc")}).value();
  CHECK(build.compiler.starts_with("nvcc"));
  CHECK(build.cubin.starts_with("\177ELF"));

  std::filesystem::create_directories(path("nvrtc"));
  std::filesystem::create_directory_symlink(test::toolkit_folder() + "/lib64", path("nvrtc/lib"));
  CHECK(gpux::compile(device_code, {.toolkit = path("nvrtc")}).value().compiler.starts_with("NVRTC"));
  CHECK(fails(gpux::compile(Source::cuda("int main() {}"), {.toolkit = path("nvrtc")}), Errc::compile_failed,
              "need nvcc"));
}

TEST_CASE("a program gets its arguments as they are, and a crash stays in its own process") {
  const Finished printed = run_program({"/usr/bin/printf", "%s|", "a b", "$HOME;'\"", ""}, "A=1").value();
  CHECK(printed.has_succeeded);
  CHECK(printed.messages == "a b|$HOME;'\"||");
  CHECK_FALSE(run_program({"/bin/false"}, "A=1").value().has_succeeded);
  CHECK(fails(run_program({"/no/such/program"}, "A=1"), Errc::io_failed, "/no/such/program"));

  CHECK(run_apart([] { return Expected<std::string>(std::string(100'000, 'x')); })->value.size() == 100'000);
  const Returned crashed = run_apart([]() -> Expected<std::string> { std::abort(); }).value();
  CHECK(crashed.value.empty());
  CHECK(mentions(crashed.messages, "signal 6"));
}

}  // namespace
}  // namespace gpux::detail::compile
