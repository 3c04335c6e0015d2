// Compiles LLVM IR to PTX with libLLVM's NVPTX target.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/compile/c_library.hpp>
#include <gpux/compile/llvm.hpp>
#include <gpux/compile/output.hpp>
#include <gpux/compile/process.hpp>
#include <gpux/compile/settings.hpp>
#include <gpux/compile/unit.hpp>

namespace gpux::detail::compile {

class Nvptx {
 public:
  static Expected<Nvptx> open() {
    GPUX_TRY(const llvm::Api* api, llvm::load());
    Nvptx nvptx;
    nvptx.api_ = api;
    Binder bind(nvptx.path(), "LLVM");
    bind(nvptx.name_of_, "GetValueName2");
    bind(nvptx.set_linkage_, "SetLinkage");
    GPUX_TRY(bind.status());
    return nvptx;
  }

  [[nodiscard]] std::string path() const { return api_->library.file.path(); }
  [[nodiscard]] std::string name() const { return concat("LLVM ", api_->library.version); }

  /// `libdevice` is its bitcode, or empty.
  [[nodiscard]] Expected<Output> compile(const Unit& unit, const Settings& settings, std::string_view libdevice) const {
    if (!settings.options.flags.empty()) {
      return failure(Errc::invalid_argument, name(), " takes no flags, but was given ", settings.options.flags[0]);
    }
    // LLVM ends its process when it meets IR that it cannot translate.
    GPUX_TRY(Returned result, run_apart([&] { return translate(unit, settings, libdevice); }));
    if (result.value.empty()) return refusal(name(), unit.name, replaced(result.messages, name() + ": ", ""));
    return Output{.compiler = name(), .log = std::move(result.messages), .ptx = std::move(result.value)};
  }

 private:
  static constexpr std::string_view triple = "nvptx64-nvidia-cuda";

  [[nodiscard]] Expected<std::string> translate(const Unit& unit, const Settings& settings,
                                                std::string_view libdevice) const {
    GPUX_TRY(llvm::Module code, llvm::Module::parse(unit.bytes, unit.name));
    if (const std::string given = code.triple(); !given.empty() && !given.starts_with("nvptx64-")) {
      return failure(Errc::compile_failed, "its target triple is ", given, ", and must be ", triple);
    }
    GPUX_TRY(code.set_processor(processor_for(settings.architecture)));
    if (settings.options.fast_math) {
      GPUX_TRY(code.link(R"(!llvm.module.flags = !{!0}  !0 = !{i32 4, !"nvvm-reflect-ftz", i32 1})", "fast_math"));
    }
    GPUX_TRY(link_libdevice(code, libdevice));
    if (settings.options.fast_math) {
      code.set_attribute("unsafe-fp-math", "true");
      code.set_attribute("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    }
    GPUX_TRY(code.run_passes(concat("globaldce,default<O", settings.options.optimization, '>')));
    return code.emit(llvm::Output::assembly);
  }

  /// Its functions become private, so that those which are not used can go.
  Status link_libdevice(llvm::Module& module, std::string_view libdevice) const {
    constexpr int internal_linkage = 8;
    Words own;
    bool is_needed = false;
    each_function(module, [&](llvm::Ref, std::string_view function, bool is_defined) {
      if (is_defined) own.emplace_back(function);
      is_needed = is_needed || (!is_defined && function.starts_with("__nv_"));
    });
    if (!is_needed || libdevice.empty()) return {};
    GPUX_TRY(module.link(libdevice, "libdevice"));
    each_function(module, [&](llvm::Ref value, std::string_view function, bool is_defined) {
      if (is_defined && !has(own, function)) set_linkage_(value, internal_linkage);
    });
    return {};
  }

  template <class Visit>
  void each_function(const llvm::Module& module, const Visit& visit) const {
    for (llvm::Ref value = api_->first_function(module.native_handle()); value != nullptr;
         value = api_->next_function(value)) {
      std::size_t length = 0;
      const char* text = name_of_(value, &length);
      visit(value, std::string_view(text, length), api_->is_declaration(value) == 0);
    }
  }

  /// The newest that this LLVM knows, with a version of PTX that has its instructions.
  [[nodiscard]] llvm::Processor processor_for(const Architecture& wanted) const {
    const unsigned version = api_->library.version;
    std::vector<unsigned> known{50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86};
    const char* ptx = "+ptx75";
    if (version >= 16) {
      known.insert(known.end(), {87, 89, 90});
      ptx = version >= 18 ? "+ptx83" : "+ptx78";
    }
    if (wanted.is_stated && wanted.number >= 100) ptx = "+ptx87";
    return {std::string(triple), wanted.within(known).real_name(), ptx};
  }

  const llvm::Api* api_ = nullptr;
  const char* (*name_of_)(llvm::Ref, std::size_t*) = nullptr;
  void (*set_linkage_)(llvm::Ref, int) = nullptr;
};

}  // namespace gpux::detail::compile
