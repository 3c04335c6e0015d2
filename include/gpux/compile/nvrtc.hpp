// Compiles CUDA C++ with NVRTC, which takes device code only.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <gpux/compile/c_library.hpp>
#include <gpux/compile/output.hpp>
#include <gpux/compile/places.hpp>
#include <gpux/compile/settings.hpp>
#include <gpux/compile/unit.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/handle.hpp>

namespace gpux::detail::compile {

class Nvrtc {
 public:
  static Expected<Nvrtc> open(const std::string& path) {
    Nvrtc nvrtc;
    int (*get_version)(int*, int*) = nullptr;
    Binder bind(path, "nvrtc");
    bind(get_version, "Version");
    bind(nvrtc.describe_, "GetErrorString");
    bind(nvrtc.count_architectures_, "GetNumSupportedArchs");
    bind(nvrtc.list_architectures_, "GetSupportedArchs");
    bind(nvrtc.create_, "CreateProgram");
    bind(nvrtc.destroy_, "DestroyProgram");
    bind(nvrtc.add_expression_, "AddNameExpression");
    bind(nvrtc.compile_, "CompileProgram");
    bind(nvrtc.lowered_name_, "GetLoweredName");
    bind(nvrtc.log_, "GetProgramLog");
    bind(nvrtc.ptx_, "GetPTX");
    bind(nvrtc.cubin_, "GetCUBIN");
    GPUX_TRY(bind.status());

    Version& version = nvrtc.version_;
    get_version(&version.major, &version.minor);
    nvrtc.name_ = "NVRTC " + to_string(version);
    // It opens this by name alone, which fails in a folder that the loader does not search.
    static_cast<void>(SharedLibrary::open(concat(parent_of(path), "/libnvrtc-builtins.so.", to_string(version))));
    return nvrtc;
  }

  /// `toolkit_folders` have the toolkit's headers.
  [[nodiscard]] Expected<Output> compile(const Unit& unit, const Words& expressions, const Settings& settings,
                                         const Words& toolkit_folders) const {
    const Forks::Delay delay = Forks::delay();
    std::vector<const char*> texts;
    std::vector<const char*> names;
    for (const Header& header : settings.options.headers) {
      texts.push_back(header.text.c_str());
      names.push_back(header.name.c_str());
    }
    Job job = nullptr;
    int result = create_(&job, unit.bytes.c_str(), unit.path.c_str(), static_cast<int>(names.size()), texts.data(),
                         names.data());
    const Handle<Job, DestroyJob> owner(job, {destroy_});
    for (const std::string& expression : expressions) {
      if (result == 0) result = add_expression_(job, expression.c_str());
    }
    const Words flags = flags_of(settings, toolkit_folders);
    if (result == 0) result = compile_(job, static_cast<int>(flags.size()), pointers_to(flags).data());

    Output output{.compiler = name_, .log = log_.text(job)};
    for (const std::string& expression : expressions) {
      const char* lowered = nullptr;
      if (result == 0) result = lowered_name_(job, expression.c_str(), &lowered);
      if (result == 0) output.instance_names.emplace_back(lowered);
    }
    if (result != 0 && contains(output.log, "\xEF\xBB\xBF")) {
      append_lines(output.log, "NVRTC cannot read a header with a byte-order mark; save it without one, or use nvcc");
    }
    if (result != 0) return refusal(name_, unit.name, output.log.empty() ? describe_(result) : output.log, result);
    output.ptx = ptx_.text(job);
    output.cubin = cubin_.bytes(job);
    return output;
  }

 private:
  [[nodiscard]] Words flags_of(const Settings& settings, const Words& toolkit_folders) const {
    int count = 0;
    count_architectures_(&count);
    std::vector<int> known(static_cast<std::size_t>(count));
    list_architectures_(known.data());

    Words flags = common_flags(settings, settings.architecture.within({known.begin(), known.end()}));
    // Its own cache would start the driver, even for the host backend.
    if (version_ >= Version{12, 9}) flags.emplace_back("--no-cache");
    flags.insert(flags.end(), settings.macros.begin(), settings.macros.end());
    for (const std::string& folder : settings.include_folders) flags.push_back("-I" + folder);
    for (const std::string& folder : toolkit_folders) flags.push_back("-I" + folder);
    for (const std::string& file : settings.first_includes) flags.push_back("--pre-include=" + file);
    return flags;
  }

  Version version_;
  std::string name_;
  const char* (*describe_)(int) = nullptr;
  int (*count_architectures_)(int*) = nullptr;
  int (*list_architectures_)(int*) = nullptr;
  int (*create_)(Job*, const char*, const char*, int, const char* const*, const char* const*) = nullptr;
  int (*destroy_)(Job*) = nullptr;
  int (*add_expression_)(Job, const char*) = nullptr;
  int (*compile_)(Job, int, const char* const*) = nullptr;
  int (*lowered_name_)(Job, const char*, const char**) = nullptr;
  Getter log_;
  Getter ptx_;
  Getter cubin_;
};

}  // namespace gpux::detail::compile
