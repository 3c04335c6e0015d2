// Assembles and links PTX, cubins and libraries into one cubin, with nvJitLink.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/compile/c_library.hpp>
#include <gpux/compile/duplicates.hpp>
#include <gpux/compile/output.hpp>
#include <gpux/compile/settings.hpp>
#include <gpux/compile/toolkit.hpp>
#include <gpux/compile/unit.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::compile {

class JitLink {
 public:
  static Expected<JitLink> open(const Toolkit& toolkit) {
    JitLink linker;
    Binder bind(toolkit.jit_link, "__nvJitLink", concat('_', toolkit.major_version, "_0"));
    bind(linker.create_, "Create");
    bind(linker.destroy_, "Destroy");
    bind(linker.add_, "AddData");
    bind(linker.complete_, "Complete");
    bind(linker.errors_, "GetErrorLog");
    bind(linker.remarks_, "GetInfoLog");
    bind(linker.cubin_, "GetLinkedCubin");
    GPUX_TRY(bind.status());

    auto major = static_cast<unsigned>(toolkit.major_version);
    unsigned minor = 0;
    int (*get_version)(unsigned*, unsigned*) = nullptr;  // Since 12.3.
    Binder(toolkit.jit_link, "nvJitLink")(get_version, "Version");
    if (get_version != nullptr) get_version(&major, &minor);
    linker.name_ = concat("nvJitLink ", major, '.', minor);
    return linker;
  }

  /// `Errc::unsupported` if it does not take the flags, or is too old for the architecture or the PTX.
  [[nodiscard]] Expected<Output> link(const std::vector<Unit>& parts, std::string_view program,
                                      const Words& flags) const {
    const Forks::Delay delay = Forks::delay();
    Job job = nullptr;
    int result = create_(&job, static_cast<std::uint32_t>(flags.size()), pointers_to(flags).data());
    const Handle<Job, DestroyJob> owner(job, {destroy_});
    if (result != 0) {
      return failure(Errc::unsupported, name_, " does not take ", joined(flags, " "), job != nullptr ? ":\n" : "",
                     job != nullptr ? trimmed(errors_.text(job)) : "");
    }
    std::string log;
    for (const Unit& part : parts) {
      const std::string bytes = part.format == Format::ptx ? ptx::normalize(part.bytes) + '\0' : part.bytes;
      result = add_(job, input_type(part.format), bytes.data(), bytes.size(), part.name.c_str());
      if (result == 0) continue;
      log = concat("it cannot use ", part.name, ", which is ", in_words(part.format), '\n');
      break;
    }
    if (result == 0) result = complete_(job);
    append_lines(log, errors_.text(job));
    append_lines(log, remarks_.text(job));
    if (result == 0) return Output{.compiler = name_, .log = log, .cubin = cubin_.bytes(job)};
    const Error error = refusal(name_, program, log, result);
    return is_too_old(log) ? Error(Errc::unsupported, error.message(), result) : error;
  }

  static Words flags_of(const Settings& settings) {
    const BuildOptions& options = settings.options;
    Words flags{"-arch=" + settings.architecture.real_name()};
    // Its own -O takes only 0 and 3.
    if (options.optimization < 3) flags.push_back(concat("-Xptxas=-O", options.optimization));
    if (*options.line_info) flags.emplace_back("-lineinfo");
    if (options.max_registers) flags.push_back(concat("-maxrregcount=", *options.max_registers));
    if (options.relocatable && !settings.destination.links) flags.emplace_back("-r");
    flags.insert(flags.end(), options.link_flags.begin(), options.link_flags.end());
    return flags;
  }

 private:
  /// Only the assembler's words tell. In CUDA 12.4, it is also the first to look at the architecture.
  static bool is_too_old(std::string_view log) {
    return contains(log, "Unsupported .version") || contains(log, "is not defined for option 'gpu-name'");
  }

  static int input_type(Format format) {
    switch (format) {
      case Format::ptx: return 2;      // NVJITLINK_INPUT_PTX
      case Format::library: return 6;  // NVJITLINK_INPUT_LIBRARY
      default: return 1;               // NVJITLINK_INPUT_CUBIN
    }
  }

  std::string name_;
  int (*create_)(Job*, std::uint32_t, const char* const*) = nullptr;
  int (*destroy_)(Job*) = nullptr;
  int (*add_)(Job, int, const void*, std::size_t, const char*) = nullptr;
  int (*complete_)(Job) = nullptr;
  Getter errors_;
  Getter remarks_;
  Getter cubin_;
};

inline Expected<Output> link_cached(const std::vector<Unit>& parts, std::string_view program, const Settings& settings,
                                    const Toolkit& toolkit) {
  const Words flags = JitLink::flags_of(settings);
  cache::Key key("nvjitlink 1");
  key.add_file_identity(toolkit.jit_link).add(cache::pack(flags));
  for (const Unit& part : parts) key.add(part.name).add(part.bytes);
  return cached(settings.options.cache, key, [&]() -> Expected<Output> {
    GPUX_TRY(check_duplicates(parts));
    GPUX_TRY(const JitLink linker, JitLink::open(toolkit));
    return linker.link(parts, program, flags);
  });
}

}  // namespace gpux::detail::compile
