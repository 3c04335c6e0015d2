// Compiles NVVM IR to PTX with libNVVM.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <gpux/compile/c_library.hpp>
#include <gpux/compile/output.hpp>
#include <gpux/compile/settings.hpp>
#include <gpux/compile/unit.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/handle.hpp>

namespace gpux::detail::compile {

class Nvvm {
 public:
  static Expected<Nvvm> open(const std::string& path) {
    Nvvm nvvm;
    Binder bind(path, "nvvm");
    bind(nvvm.version_, "Version");
    bind(nvvm.describe_, "GetErrorString");
    bind(nvvm.create_, "CreateProgram");
    bind(nvvm.destroy_, "DestroyProgram");
    bind(nvvm.add_, "AddModuleToProgram");
    bind(nvvm.add_as_needed_, "LazyAddModuleToProgram");
    bind(nvvm.verify_, "VerifyProgram");
    bind(nvvm.compile_, "CompileProgram");
    bind(nvvm.log_, "GetProgramLog");
    bind(nvvm.ptx_, "GetCompiledResult");
    GPUX_TRY(bind.status());
    return nvvm;
  }

  [[nodiscard]] std::string name() const {
    Version version;
    version_(&version.major, &version.minor);
    return "libNVVM " + to_string(version);
  }

  /// `libdevice` is its bitcode, or empty.
  [[nodiscard]] Expected<Output> compile(const Unit& unit, Settings settings, std::string_view libdevice) const {
    constexpr int invalid_option = 7;  // NVVM_ERROR_INVALID_OPTION
    Expected<Output> output = compile_with(flags_of(settings), unit, libdevice);
    // It cannot list its architectures, so for a device that it is too old to know, older ones are tried.
    for (const unsigned older : {120U, 100U, 90U, 80U}) {
      if (output || output.error().native_code() != invalid_option || settings.architecture.is_stated) break;
      if (older >= settings.architecture.number) continue;
      settings.architecture = {.number = older};
      output = compile_with(flags_of(settings), unit, libdevice);
    }
    return output;
  }

  /// Lines are whatever the IR's own metadata says.
  static Words flags_of(const Settings& settings) {
    const BuildOptions& options = settings.options;
    Words flags{"-arch=" + settings.architecture.virtual_name(), options.optimization == 0 ? "-opt=0" : "-opt=3"};
    if (options.fast_math) flags.insert(flags.end(), {"-ftz=1", "-prec-div=0", "-prec-sqrt=0", "-fma=1"});
    flags.insert(flags.end(), options.flags.begin(), options.flags.end());
    return flags;
  }

 private:
  [[nodiscard]] Expected<Output> compile_with(const Words& flags, const Unit& unit, std::string_view libdevice) const {
    const Forks::Delay delay = Forks::delay();
    Job job = nullptr;
    int result = create_(&job);
    const Handle<Job, DestroyJob> owner(job, {destroy_});
    const int count = static_cast<int>(flags.size());
    if (result == 0) result = add_(job, unit.bytes.data(), unit.bytes.size(), unit.name.c_str());
    if (result == 0 && !libdevice.empty())
      result = add_as_needed_(job, libdevice.data(), libdevice.size(), "libdevice");
    if (result == 0) result = verify_(job, count, pointers_to(flags).data());
    if (result == 0) result = compile_(job, count, pointers_to(flags).data());

    const std::string log = log_.text(job);
    if (result != 0) return refusal(name(), unit.name, log.empty() ? describe_(result) : log, result);
    return Output{.compiler = name(), .log = log, .ptx = ptx_.text(job)};
  }

  int (*version_)(int*, int*) = nullptr;
  const char* (*describe_)(int) = nullptr;
  int (*create_)(Job*) = nullptr;
  int (*destroy_)(Job*) = nullptr;
  int (*add_)(Job, const char*, std::size_t, const char*) = nullptr;
  int (*add_as_needed_)(Job, const char*, std::size_t, const char*) = nullptr;
  int (*verify_)(Job, int, const char* const*) = nullptr;
  int (*compile_)(Job, int, const char* const*) = nullptr;
  Getter log_;
  Getter ptx_;
};

}  // namespace gpux::detail::compile
