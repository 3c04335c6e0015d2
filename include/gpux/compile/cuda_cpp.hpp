// Compiles CUDA C++: chooses between NVRTC and nvcc, and asks the cache first.
#pragma once

#include <string>
#include <utility>

#include <gpux/compile/cache/compile_cached.hpp>
#include <gpux/compile/nvcc.hpp>
#include <gpux/compile/nvrtc.hpp>
#include <gpux/compile/output.hpp>
#include <gpux/compile/settings.hpp>
#include <gpux/compile/toolkit.hpp>
#include <gpux/compile/unit.hpp>

namespace gpux::detail::compile {

class CudaCpp {
 public:
  /// `expressions` are to be instantiated.
  CudaCpp(const Unit& unit, Words expressions, const Settings& settings, Toolkits& toolkits)
      : unit_(&unit), expressions_(std::move(expressions)), settings_(&settings), toolkits_(&toolkits) {
    const Compiler choice = settings.options.compiler;
    if (choice != Compiler::nvrtc) nvcc_ = toolkits.with(&Toolkit::nvcc).nvcc;
    if (choice == Compiler::nvcc) return;
    const Toolkit toolkit = toolkits.with(&Toolkit::nvrtc);
    nvrtc_ = toolkit.nvrtc;
    headers_ = toolkit.include_folders;
    if (headers_.empty()) headers_ = toolkits.with(&Toolkit::include_folders).include_folders;
  }

  [[nodiscard]] Expected<Output> compile() const {
    if (nvrtc_.empty() && nvcc_.empty()) {
      return failure(Errc::not_found, unit_->name, " is CUDA C++, but ", what_is_missing(), ": ",
                     toolkits_->where_it_looked());
    }
    if (nvrtc_.empty()) return through_nvcc();
    if (nvcc_.empty()) return alone(through_nvrtc());

    const auto nvrtc = [this] { return through_nvrtc(); };
    const auto nvcc = [this] { return through_nvcc(); };
    cache::Key refused = key("first refuses 1", nvrtc_);
    refused.add(unit_->bytes).add(cache::pack(settings_->include_folders));
    // A launch in the text is host code, which would only waste NVRTC's time; but it may stand in a comment.
    if (!contains(unit_->bytes, "<<<")) return either(settings_->options.cache, refused, nvrtc, nvcc, better_error);
    return either(settings_->options.cache, refused, nvcc, nvrtc,
                  [](const Error& of_nvcc, const Error& of_nvrtc) { return better_error(of_nvrtc, of_nvcc); });
  }

 private:
  [[nodiscard]] const char* what_is_missing() const {
    if (settings_->options.compiler == Compiler::nvrtc) return "NVRTC was not found";
    return settings_->options.compiler == Compiler::nvcc ? "nvcc was not found" : "neither NVRTC nor nvcc was found";
  }

  /// Says what else might have helped NVRTC.
  [[nodiscard]] Expected<Output> alone(Expected<Output> result) const {
    if (result || settings_->options.compiler == Compiler::nvrtc) return result;
    const Error& error = result.error();
    if (!contains(error.message(), "JIT mode") && !contains(error.message(), "open source file")) return result;
    return Error(error.code(),
                 concat(error.message(), "\nHost code and standard headers need nvcc, which was not found: ",
                        toolkits_->where_it_looked()),
                 error.native_code());
  }

  /// nvcc takes all that NVRTC does, so its words alone are the truth, if it got as far as the source.
  static Error better_error(const Error& nvrtc, const Error& nvcc) {
    if (contains(nvcc.message(), ": error") || contains(nvcc.message(), ": fatal error")) return nvcc;
    return {nvrtc.code(), concat(nvrtc.message(), '\n', nvcc.message()), nvrtc.native_code()};
  }

  /// All but what `IncludeSearch` covers.
  [[nodiscard]] cache::Key key(std::string_view purpose, const std::string& compiler) const {
    cache::Key key(purpose);
    key.add_file_identity(compiler).add(unit_->path).add(cache::pack(expressions_));
    key.add(cache::pack(common_flags(*settings_, settings_->architecture))).add(settings_->architecture.is_stated);
    key.add(cache::pack(settings_->macros));
    return key;
  }

  [[nodiscard]] Expected<Output> through_nvrtc() const {
    return with_includes(key("nvrtc 1", nvrtc_), headers_, false, [&]() -> Expected<Output> {
      GPUX_TRY(const Nvrtc nvrtc, Nvrtc::open(nvrtc_));
      return nvrtc.compile(*unit_, expressions_, *settings_, headers_);
    });
  }

  [[nodiscard]] Expected<Output> through_nvcc() const {
    cache::Key full_key = key("nvcc 1", nvcc_);
    full_key.add_file_identity(find_program("gcc"));
    for (const char* variable :
         {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
      full_key.add(environment(variable));
    }
    return with_includes(full_key, {}, true, [&] { return Nvcc(nvcc_, *unit_, *settings_).compile(expressions_); });
  }

  template <class Compile>
  [[nodiscard]] Expected<Output> with_includes(const cache::Key& full_key, const Words& toolkit_folders,
                                               bool lists_files, const Compile& run) const {
    cache::IncludeSearch search{.text = unit_->bytes,
                                .folder = unit_->folder(),
                                .folders = settings_->include_folders,
                                .flags = settings_->options.flags,
                                .compiler_lists_files = lists_files};
    search.folders.insert(search.folders.end(), toolkit_folders.begin(), toolkit_folders.end());
    for (const Header& header : settings_->options.headers) search.headers.emplace_back(header.name, header.text);
    search.flags.insert(search.flags.end(), settings_->macros.begin(), settings_->macros.end());
    for (const std::string& file : settings_->first_includes)
      search.flags.insert(search.flags.end(), {"-include", file});

    const auto store = settings_->options.cache ? cache::Cache::shared() : no_cache();
    GPUX_TRY(cache::Compiled compiled,
             cache::compile_cached(*store, full_key, search, [&]() -> Expected<cache::Compiled> {
               GPUX_TRY(Output output, run());
               return cache::Compiled{pack(output), std::move(output.files_read)};
             }));
    GPUX_TRY(Output output, unpack(compiled.bytes, compiled.from_cache));
    output.files_read = std::move(compiled.files_read);
    return output;
  }

  static std::shared_ptr<cache::Cache> no_cache() {
    return std::make_shared<cache::Cache>(cache::Settings{.memory_bytes = 0});
  }

  const Unit* unit_;
  Words expressions_;
  const Settings* settings_;
  Toolkits* toolkits_;
  std::string nvrtc_;  ///< These two are paths, and empty for one that is not to be used.
  std::string nvcc_;
  Words headers_;  ///< The folders of NVRTC's toolkit.
};

}  // namespace gpux::detail::compile
