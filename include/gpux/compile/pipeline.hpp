// Takes sources to one module: each becomes PTX or a cubin, and those are linked.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <gpux/compile/cpp_name.hpp>
#include <gpux/compile/cuda_cpp.hpp>
#include <gpux/compile/declare.hpp>
#include <gpux/compile/ir.hpp>
#include <gpux/compile/jit_link.hpp>
#include <gpux/compile/piece.hpp>
#include <gpux/compile/product.hpp>
#include <gpux/compile/settings.hpp>
#include <gpux/compile/toolkit.hpp>
#include <gpux/compile/unit.hpp>
#include <gpux/ptx/link.hpp>

namespace gpux::detail::compile {

/// For each unit, what it is to instantiate. An expression goes to the first CUDA C++ that mentions its template, or
/// else to the first of all.
inline Expected<std::vector<Words>> share_out(const Words& expressions, const std::vector<Unit>& units) {
  std::vector<Words> shares(units.size());
  for (const std::string& expression : expressions) {
    const CppName name(expression);
    const auto is_cuda = [](const Unit& unit) { return unit.format == Format::cuda; };
    auto owner = std::ranges::find_if(
        units, [&](const Unit& unit) { return is_cuda(unit) && has(tokens_of(unit.bytes), name.identifier()); });
    if (owner == units.end()) owner = std::ranges::find_if(units, is_cuda);
    if (owner == units.end()) {
      return failure(Errc::invalid_argument, "cannot instantiate ", expression, ": ", units.front().name, " is ",
                     in_words(units.front().format), ", not CUDA C++");
    }
    add_once(shares[static_cast<std::size_t>(owner - units.begin())], expression);
  }
  return shares;
}

class Pipeline {
 public:
  static Expected<Product> run(std::span<const Source> sources, const BuildOptions& options,
                               const Destination& destination) {
    const auto start = std::chrono::steady_clock::now();
    if (sources.empty()) return failure(Errc::invalid_argument, "link: there are no sources");
    GPUX_TRY(Settings settings, settings_of(options, destination));
    std::vector<Unit> units;
    Words names;
    for (const Source& source : sources) {
      GPUX_TRY(Unit unit, read_unit(source));
      units.push_back(std::move(unit));
      names.push_back(source.name());
    }
    GPUX_TRY(const std::vector<Words> expressions, share_out(options.instantiate, units));

    Pipeline pipeline(std::move(settings), joined(names, " + "));
    for (std::size_t index = 0; index < units.size(); ++index) {
      GPUX_TRY(pipeline.add(std::move(units[index]), expressions[index]));
    }
    GPUX_TRY(Product product, pipeline.finish());
    product.declarations.build.time = std::chrono::steady_clock::now() - start;
    return product;
  }

 private:
  Pipeline(Settings settings, std::string program)
      : settings_(std::move(settings)),
        toolkits_(settings_.toolkit, settings_.destination.driver_version),
        declarations_{std::move(program)},
        wants_cubin_(settings_.architecture.is_real && settings_.architecture.is_stated) {}

  Status add(Unit unit, const Words& expressions) {
    if (unit.format == Format::ptx) {
      // A device's parser would say what is wrong with it.
      if (settings_.destination.kind == Destination::Kind::caller && !contains(unit.bytes, ".version")) {
        return failure(Errc::compile_failed, unit.name,
                       " is not PTX, which opens with .version; if it is CUDA C++ or IR, name it .cu or .ll");
      }
      pieces_.push_back({.name = unit.name, .ptx = std::move(unit.bytes)});
      return {};
    }
    if (unit.format == Format::cuda || unit.format == Format::ir) return add_compiled(unit, expressions);
    // nvJitLink takes only what is needed from a library, which cannot be all that there is.
    if (unit.format == Format::library && !pieces_.empty() && can_assemble()) {
      libraries_.push_back(std::move(unit));
      return {};
    }
    Expected<std::vector<Piece>> pieces = pieces_of_binary(unit, settings_);
    if (!pieces) return in_context(pieces.error(), unit.name);
    for (Piece& piece : *pieces) pieces_.push_back(std::move(piece));
    has_binaries_ = true;
    return {};
  }

  Status add_compiled(const Unit& unit, const Words& expressions) {
    GPUX_TRY(Output output, unit.format == Format::cuda ? CudaCpp(unit, expressions, settings_, toolkits_).compile()
                                                        : Ir(unit, settings_, toolkits_).compile());
    if (output.ptx.empty()) {
      return failure(Errc::unsupported, output.compiler, " made no PTX of ", unit.name, " with the flags ",
                     joined(settings_.options.flags, " "));
    }
    note(output);
    for (std::size_t index = 0; index < expressions.size(); ++index) {
      declarations_.instances.push_back({expressions[index], output.instance_names[index]});
    }
    // The compiler's PTX may be newer than the driver, and the driver's assembler would not use gpux's cache.
    wants_cubin_ = settings_.architecture.is_real;
    // Reports give lines of the PTX under this name, which must not pass for the source's.
    pieces_.push_back(
        {unit.name + ".ptx", std::move(output.ptx), std::move(output.cubin), settings_.options.relocatable});
    return {};
  }

  void note(const Output& output) {
    Build& build = declarations_.build;
    build.from_cache = output.from_cache && (build.from_cache || compilers_.empty());
    add_once(compilers_, output.compiler);
    build.compiler = joined(compilers_, ", ");
    append_lines(build.log, output.log);
    build.included_files.insert(build.included_files.end(), output.files_read.begin(), output.files_read.end());
  }

  bool can_assemble() {
    if (!settings_.architecture.is_real) return false;
    const Toolkit toolkit = toolkits_.with(&Toolkit::jit_link);
    return !toolkit.jit_link.empty() && toolkits_.suits_driver(toolkit);
  }

  Expected<Product> finish() {
    Build& build = declarations_.build;
    const bool is_relocatable = settings_.options.relocatable || pieces_.front().is_relocatable;
    const bool needs_linking =
        pieces_.size() + libraries_.size() > 1 || (is_relocatable && settings_.destination.links);
    const Expected<std::string> text = needs_linking ? link_text() : pieces_.front().ptx;
    if (text) build.ptx = *text;
    if (!needs_linking) build.cubin = std::move(pieces_.front().cubin);
    if (build.cubin.empty() && (needs_linking || wants_cubin_)) GPUX_TRY(assemble(needs_linking));
    if (build.cubin.empty()) GPUX_TRY(text);
    GPUX_TRY(declare_all(has_binaries_ || needs_linking));

    std::ranges::sort(build.included_files);
    const auto repeats = std::ranges::unique(build.included_files);
    build.included_files.erase(repeats.begin(), repeats.end());
    ModuleCode code{.name = pieces_.size() == 1 ? pieces_.front().name : declarations_.program,
                    .bytes = build.cubin.empty() ? build.ptx : build.cubin,
                    .is_cubin = !build.cubin.empty(),
                    .optimization = settings_.options.optimization,
                    .line_info = *settings_.options.line_info,
                    .max_registers = settings_.options.max_registers};
    return Product{std::move(declarations_), std::move(code)};
  }

  Expected<std::string> link_text() {
    std::vector<ptx::Unit> units;
    for (const Piece& piece : pieces_) {
      if (piece.ptx.empty() && !piece.cubin.empty()) return needs_linker(piece.name + " has no PTX, so linking it");
      units.push_back({piece.name, piece.ptx});
    }
    if (!libraries_.empty()) return needs_linker("linking " + libraries_.front().name);
    return ptx::link(units);
  }

  Error needs_linker(std::string_view what) {
    if (!settings_.architecture.is_real)
      return failure(Errc::unsupported, what, " needs an architecture such as sm_90");
    return failure(Errc::not_found, what,
                   " needs nvJitLink, and none that can be used was found: ", toolkits_.where_it_looked());
  }

  /// Makes the cubin. Where it cannot, a driver is left to assemble the PTX.
  Status assemble(bool needs_linking) {
    const bool has_driver = settings_.destination.kind == Destination::Kind::gpu;
    if (!can_assemble()) {
      const bool is_needed = !has_driver || !settings_.options.link_flags.empty();
      return settings_.architecture.is_real && is_needed ? needs_linker("machine code for " + declarations_.program)
                                                         : Status();
    }
    std::vector<Unit> parts;
    for (const Piece& piece : pieces_) {
      if (piece.is_relocatable && !piece.cubin.empty()) {
        parts.push_back({piece.name, "", Format::cubin, piece.cubin});
      } else if (piece.cubin.empty() || !piece.ptx.empty()) {
        parts.push_back({piece.name, "", Format::ptx, piece.ptx});
      } else if (needs_linking) {
        return failure(Errc::compile_failed, piece.name, " cannot be linked; build it with nvcc -rdc=true");
      }
    }
    parts.insert(parts.end(), libraries_.begin(), libraries_.end());

    Expected<Output> output = link_cached(parts, declarations_.program, settings_, toolkits_.with(&Toolkit::jit_link));
    const bool is_too_old = !output && output.error().code() == Errc::unsupported && has_driver &&
                            !settings_.architecture.is_stated && settings_.options.link_flags.empty();
    if (is_too_old) return {};
    GPUX_TRY(output);
    note(*output);
    declarations_.build.cubin = std::move(output->cubin);
    return {};
  }

  /// `may_differ` says that the cubin, if there is one, was not simply assembled from the PTX.
  Status declare_all(bool may_differ) {
    const Build& build = declarations_.build;
    if (build.cubin.empty() || !may_differ) {
      declare(declarations_, ptx::scan_signatures(build.ptx));
      return {};
    }
    Expected<binary::Cubin> cubin = binary::read_cubin(build.cubin);
    if (!cubin) return in_context(cubin.error(), declarations_.program);
    for (const Piece& piece : pieces_) take_types(cubin->signatures, ptx::scan_signatures(piece.ptx));
    declare(declarations_, cubin->signatures);
    return {};
  }

  Settings settings_;
  Toolkits toolkits_;
  Declarations declarations_;
  bool wants_cubin_;  ///< Even of PTX that a driver could assemble.
  bool has_binaries_ = false;
  std::vector<Piece> pieces_;
  std::vector<Unit> libraries_;
  Words compilers_;
};

}  // namespace gpux::detail::compile
