// Compiles IR: with libNVVM, or with libLLVM where that is missing or cannot read it.
#pragma once

#include <string>
#include <string_view>

#include <gpux/compile/nvptx.hpp>
#include <gpux/compile/nvvm.hpp>
#include <gpux/compile/output.hpp>
#include <gpux/compile/settings.hpp>
#include <gpux/compile/toolkit.hpp>
#include <gpux/compile/unit.hpp>
#include <gpux/core/read_file.hpp>

namespace gpux::detail::compile {

class Ir {
 public:
  Ir(const Unit& unit, const Settings& settings, Toolkits& toolkits)
      : unit_(&unit), settings_(&settings), toolkits_(&toolkits) {
    const Toolkit toolkit = toolkits.with(&Toolkit::nvvm);
    nvvm_ = toolkit.nvvm;
    libdevice_ = toolkit.libdevice.empty() ? toolkits.with(&Toolkit::libdevice).libdevice : toolkit.libdevice;
  }

  [[nodiscard]] Expected<Output> compile() const {
    GPUX_TRY(Output output, through_either());
    if (libdevice_.empty() && contains(output.ptx, ".extern") && contains(output.ptx, " __nv_")) {
      return failure(Errc::not_found, unit_->name,
                     " calls functions of libdevice, which was not found: ", toolkits_->where_it_looked());
    }
    return output;
  }

 private:
  [[nodiscard]] Expected<Output> through_either() const {
    if (settings_->options.compiler == Compiler::llvm) return through_llvm();
    if (settings_->options.compiler == Compiler::nvvm) return through_nvvm();
    const auto nvvm = [this] { return through_nvvm(); };
    const auto llvm = [this] { return through_llvm(); };
    return either(settings_->options.cache, key("first refuses 1", nvvm_), nvvm, llvm, better_error);
  }

  /// A compiler that read the source says more than one that is missing.
  static Error better_error(const Error& nvvm, const Error& llvm) {
    if (nvvm.code() != Errc::compile_failed && llvm.code() == Errc::compile_failed) return llvm;
    return {nvvm.code(), concat(nvvm.message(), '\n', llvm.message())};
  }

  [[nodiscard]] Expected<Output> through_nvvm() const {
    if (nvvm_.empty()) {
      return failure(Errc::not_found, unit_->name, " is IR, but libNVVM was not found: ", toolkits_->where_it_looked());
    }
    return cached(settings_->options.cache, key("nvvm 1", nvvm_), [&]() -> Expected<Output> {
      GPUX_TRY(const Nvvm nvvm, Nvvm::open(nvvm_));
      GPUX_TRY(const std::string libdevice, read_libdevice());
      return nvvm.compile(*unit_, *settings_, libdevice);
    });
  }

  [[nodiscard]] Expected<Output> through_llvm() const {
    GPUX_TRY(const Nvptx nvptx, Nvptx::open());
    return cached(settings_->options.cache, key("nvptx 1", nvptx.path()), [&]() -> Expected<Output> {
      GPUX_TRY(const std::string libdevice, read_libdevice());
      return nvptx.compile(*unit_, *settings_, libdevice);
    });
  }

  [[nodiscard]] Expected<std::string> read_libdevice() const {
    return libdevice_.empty() ? std::string() : read_file(libdevice_);
  }

  [[nodiscard]] cache::Key key(std::string_view purpose, const std::string& compiler) const {
    cache::Key key(purpose);
    key.add_file_identity(compiler).add_file_identity(libdevice_).add(unit_->name).add(unit_->bytes);
    key.add(cache::pack(Nvvm::flags_of(*settings_))).add(settings_->options.optimization);
    key.add(settings_->architecture.is_stated);
    return key;
  }

  const Unit* unit_;
  const Settings* settings_;
  Toolkits* toolkits_;
  std::string nvvm_;  ///< These two are paths, and empty for what is missing.
  std::string libdevice_;
};

}  // namespace gpux::detail::compile
