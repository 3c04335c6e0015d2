// Compiles CUDA C++ with nvcc, which also takes host code and standard headers.
//
// gpux starts nvcc without a shell, but nvcc starts its own tools through one. So it is given only paths that gpux made
// up, and users' paths and macros reach its preprocessor in a response file.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/cache/depfile.hpp>
#include <gpux/compile/output.hpp>
#include <gpux/compile/posix.hpp>
#include <gpux/compile/process.hpp>
#include <gpux/compile/settings.hpp>
#include <gpux/compile/unit.hpp>
#include <gpux/compile/work_folder.hpp>

namespace gpux::detail::compile {

/// Makes what follows count as the first line of the file `path`.
inline std::string line_directive(std::string_view path) {
  std::string text = "#line 1 \"";
  for (const char character : path) {
    if (character == '"' || character == '\\') text += '\\';
    text += character == '\n' || character == '\r' ? ' ' : character;
  }
  return text + "\"\n";
}

/// As gcc and clang read `@FILE`.
inline std::string response_file(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    for (const char character : word) text.append(is_plain(character) ? "" : "\\").append(1, character);
    text += '\n';
  }
  return text;
}

/// A variable that holds an expression's address instantiates it, and shows its mangled name in the PTX.
inline std::string probe_name(std::size_t index) { return concat("gpux_instance_", index); }

inline std::string probes_for(const Words& expressions) {
  std::string text;
  for (std::size_t index = 0; index < expressions.size(); ++index) {
    const std::string_view expression = trimmed(expressions[index]);
    text += concat("\n\n", line_directive("instantiate"), "extern \"C\" { __device__ const void* ", probe_name(index),
                   " = (const void*)", expression.starts_with('&') ? "" : "&", expression, "; }");
  }
  return text + '\n';
}

/// Reads the name in `.global .u64 PROBE = generic(NAME);`, and takes the probe out unless debug sections refer to it.
inline std::string take_probe(std::string& ptx, std::size_t index) {
  const std::string opening = concat(' ', probe_name(index), " = ");
  const std::size_t at = ptx.find(opening);
  const std::size_t end = ptx.find(';', at);
  if (end == std::string::npos) return "";
  std::string name = ptx.substr(at + opening.size(), end - at - opening.size());
  if (name.starts_with("generic(")) name = name.substr(8, name.size() - 9);
  const std::size_t line = ptx.rfind('\n', at) + 1;
  if (!contains(ptx, ".debug_info")) ptx.erase(line, end + 1 - line);
  return name;
}

class Nvcc {
 public:
  Nvcc(std::string program, const Unit& unit, const Settings& settings)
      : program_(std::move(program)), unit_(&unit), settings_(&settings) {}

  Expected<Output> compile(const Words& expressions) {
    GPUX_TRY(check_flags());
    GPUX_TRY(folder_.create());
    GPUX_TRY(const Architecture architecture, ask_about_itself());
    GPUX_TRY(stage(expressions));

    Words flags = common_flags(*settings_, architecture);
    flags.insert(flags.end(), {"--expt-relaxed-constexpr", "--extended-lambda", "-Wno-deprecated-gpu-targets"});
    GPUX_TRY(output_.ptx, run(flags, {"-Xcompiler", '@' + folder_ / "flags", "-ptx", source_}, "module.ptx"));
    for (std::size_t index = 0; index < expressions.size(); ++index) {
      output_.instance_names.push_back(take_probe(output_.ptx, index));
    }
    GPUX_TRY(const std::string rule, read_file(folder_ / "includes.d"));
    for (std::string& file : cache::read_depfile(rule)) {
      if (!file.starts_with(folder_.path())) output_.files_read.push_back(std::move(file));
    }
    if (architecture.is_real) {
      GPUX_TRY(folder_.write("module.ptx", ptx::normalize(output_.ptx)));
      GPUX_TRY(output_.cubin, run(flags, {"-cubin", folder_ / "module.ptx"}, "module.cubin"));
    }
    return std::move(output_);
  }

 private:
  [[nodiscard]] Status check_flags() const {
    for (const std::string& flag : settings_->options.flags) {
      if (flag.find_first_of("$`'\"\\;&|<>()*?#!{}[]~\n") == std::string::npos) continue;
      return failure(Errc::invalid_argument, "nvcc would hand the flag ", flag, " to a shell, which gives some of its ",
                     "characters a meaning; only -D, -U, -I and -include may hold those");
    }
    return {};
  }

  [[nodiscard]] Expected<Finished> execute(Words arguments) const {
    arguments.insert(arguments.begin(), program_);
    return run_program(arguments, "TMPDIR=" + folder_.path());
  }

  /// Notes its version, and gives the architecture to compile for.
  Expected<Architecture> ask_about_itself() {
    GPUX_TRY(const Finished version, execute({"--version"}));
    output_.compiler = "nvcc";
    for (const std::string& word : split(replaced(version.messages, "\n", " "), ' ')) {
      if (word.starts_with('V') && leading_number(word.substr(1)) != 0) output_.compiler = "nvcc " + word.substr(1);
    }
    GPUX_TRY(const Finished list, execute({"--list-gpu-arch"}));
    std::vector<unsigned> known;
    for (const std::string& name : split(list.messages, '\n'))
      known.push_back(leading_number(name.substr(name.find('_') + 1)));
    return settings_->architecture.within(known);
  }

  Status stage(const Words& expressions) {
    const std::string real_folder = real_path(unit_->folder() + '.');
    // The copies lie deep, so that `#include "../../x.h"` cannot find a stranger's file in /tmp.
    std::string way_down;
    for (int depth = 0; depth < 64; ++depth) way_down += "/_";
    const std::string name = "source" + way_down + "/source.cu";
    const std::string headers = "headers" + way_down;
    source_ = folder_ / name;
    GPUX_TRY(folder_.write(name, line_directive(unit_->path) + unit_->bytes + probes_for(expressions)));
    for (const Header& header : settings_->options.headers) {
      GPUX_TRY(folder_.write(headers + '/' + header.name, line_directive(header.name) + header.text + '\n'));
    }

    Words words{"-MD", "-MF", folder_ / "includes.d", "-iquote", folder_ / headers, "-I", folder_ / headers};
    if (!real_folder.empty()) words.insert(words.end(), {"-iquote", real_folder});
    for (const std::string& folder : settings_->include_folders) words.insert(words.end(), {"-I", folder});
    words.insert(words.end(), settings_->macros.begin(), settings_->macros.end());
    words.insert(words.end(), {"-include", "cuda_runtime.h"});
    for (const std::string& file : settings_->first_includes) words.insert(words.end(), {"-include", file});
    return folder_.write("flags", response_file(words));
  }

  /// Gives the contents of the file `result`.
  Expected<std::string> run(Words arguments, const Words& more, std::string_view result) {
    arguments.insert(arguments.end(), more.begin(), more.end());
    arguments.insert(arguments.end(), {"-o", folder_ / result});
    GPUX_TRY(const Finished finished, execute(arguments));
    append_lines(output_.log, replaced(replaced(finished.messages, source_, unit_->path), folder_ / "", ""));
    if (!finished.has_succeeded || !exists(folder_ / result))
      return refusal(output_.compiler, unit_->name, output_.log);
    return read_file(folder_ / result);
  }

  std::string program_;
  const Unit* unit_;
  const Settings* settings_;
  WorkFolder folder_;
  std::string source_;  ///< The path of its copy.
  Output output_;
};

}  // namespace gpux::detail::compile
