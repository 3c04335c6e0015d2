// gpux compile: turns sources into PTX or a cubin, as a file of its own or inside a C++ header.
#include <algorithm>
#include <iostream>
#include <string_view>
#include <utility>

#include <gpux/compile.hpp>
#include <gpux/compile/text.hpp>

#include "commands.hpp"
#include "output_files.hpp"
#include "refuse.hpp"

namespace gpux::command {
namespace {

/// A string literal for each line, or for each stretch of a binary.
std::string literals_of(std::string_view bytes) {
  constexpr std::size_t longest_line = 116;
  std::string text;
  std::string line;
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    if (byte == '\n' || byte == '\t') {
      line += byte == '\n' ? "\\n" : "\\t";
    } else if (code >= ' ' && code <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      line += byte;
    } else {
      line += detail::concat('\\', code / 64, code / 8 % 8, code % 8);
    }
    if (byte == '\n' || line.size() >= longest_line) text += "    \"" + std::exchange(line, "") + "\"\n";
  }
  return text + "    \"" + line + '"';
}

std::string header_of(std::string_view name, std::string_view bytes) {
  return detail::concat(
      "// Written by `gpux compile`. Load it with gpux::Source::bytes.\n"
      "#pragma once\n\n"
      "#include <string_view>\n\n"
      "#pragma GCC diagnostic push\n"
      "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
      "inline constexpr std::string_view ",
      name, "{\n", literals_of(bytes), ",\n    ", bytes.size(), "};\n#pragma GCC diagnostic pop\n");
}

std::string for_make(const std::string& path) {
  std::string text;
  for (const char character : path) {
    if (character == ' ' || character == '#' || character == ':') text += '\\';
    if (character == '$') text += '$';
    text += character;
  }
  return text;
}

std::string rule_of(const CompileRequest& request, const Build& build) {
  std::string rule = for_make(request.output) + ':';
  for (const std::filesystem::path& file : request.program.files) rule += " \\\n  " + for_make(file);
  for (const std::string& file : build.included_files) rule += " \\\n  " + for_make(file);
  return rule + '\n';
}

Status check_spared(const CompileRequest& request, std::string_view role, const std::filesystem::path& file) {
  for (const std::filesystem::path& output : {request.output, request.depfile}) {
    if (!output.empty() && collide(output, file)) {
      return refuse("writing ", output.string(), " would replace the ", role, ' ', file.string());
    }
  }
  return {};
}

Status check_outputs(const CompileRequest& request) {
  if (!request.embed.empty() && !detail::compile::is_identifier(request.embed)) {
    return refuse("--embed needs a C++ identifier, not '", request.embed, "'");
  }
  for (const std::filesystem::path& output : {request.output, request.depfile}) {
    if (!output.empty()) GPUX_TRY(check_writable(output));
  }
  for (const std::filesystem::path& file : request.program.files) GPUX_TRY(check_spared(request, "source", file));
  if (!request.depfile.empty() && collide(request.output, request.depfile)) {
    return refuse("--output and --depfile name the same file");
  }
  return {};
}

}  // namespace

Status compile_files(const CompileRequest& request, std::ostream& out) {
  GPUX_TRY(check_outputs(request));
  const bool is_cubin = request.emit.empty() ? request.output.extension() == ".cubin" : request.emit == "cubin";
  BuildOptions options = request.program.options;
  const bool is_real = options.architecture.starts_with("sm_");
  if (is_cubin && !is_real) return refuse("a cubin needs an architecture of machine code, such as --arch sm_90");
  if (!is_cubin && is_real) options.architecture.replace(0, 2, "compute");

  GPUX_TRY(const std::vector<Source> sources, request.program.sources());
  GPUX_TRY(const Build build, sources.size() == 1 ? compile(sources.front(), options) : link(sources, options));
  std::cerr << build.log;
  for (const std::string& file : build.included_files) GPUX_TRY(check_spared(request, "included file", file));
  const std::string& code = is_cubin ? build.cubin : build.ptx;
  if (code.empty()) return refuse(sources.front().name(), " holds no PTX");

  std::string contents = request.embed.empty() ? code : header_of(request.embed, code);
  if (request.output.empty()) {
    out << contents;
    return {};
  }
  std::vector<OutputFile> files{{request.output, std::move(contents)}};
  if (!request.depfile.empty()) files.push_back({request.depfile, rule_of(request, build)});
  return write_all(files);
}

}  // namespace gpux::command
