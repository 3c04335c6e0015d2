// A build's options, checked, and with every default filled in for its destination.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/product.hpp>
#include <gpux/compile/text.hpp>
#include <gpux/core/build.hpp>
#include <gpux/core/environment.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/ptx/text.hpp>

namespace gpux::detail::compile {

struct Architecture {
  unsigned number = 0;   ///< 90 for sm_90.
  std::string suffix{};  ///< "a" for sm_90a.
  bool is_real = false;  ///< Machine code is wanted as well as PTX.
  bool is_stated = false;

  [[nodiscard]] std::string real_name() const { return concat("sm_", number, suffix); }
  [[nodiscard]] std::string virtual_name() const { return concat("compute_", number, suffix); }
  [[nodiscard]] std::string name() const { return is_real ? real_name() : virtual_name(); }

  /// For a device that a compiler is too old to know, the newest PTX that it can write for it.
  [[nodiscard]] Architecture within(const std::vector<unsigned>& known) const {
    unsigned newest = 0;
    for (const unsigned each : known) newest = each <= number && each > newest ? each : newest;
    return is_stated || newest == number || newest == 0 ? *this : Architecture{.number = newest};
  }
};

inline Expected<Architecture> architecture_of(std::string_view name, const Destination& destination) {
  if (name.empty()) {
    const Version device = destination.compute_capability;
    return Architecture{.number = static_cast<unsigned>((device.major * 10) + device.minor),
                        .is_real = destination.kind == Destination::Kind::gpu};
  }
  const std::string_view rest = name.substr(name.find('_') + 1);
  const bool has_suffix = rest.ends_with('a') || rest.ends_with('f');
  Architecture architecture{leading_number(rest), has_suffix ? std::string(1, rest.back()) : "",
                            name.starts_with("sm_"), true};
  if (architecture.number < 10 || architecture.name() != name) {
    return failure(Errc::invalid_argument, "the architecture is '", name, "', but must be like sm_90a or compute_80");
  }
  architecture.is_real = architecture.is_real && destination.kind != Destination::Kind::host;
  return architecture;
}

struct Settings {
  Destination destination;
  Architecture architecture;
  BuildOptions options;  ///< `flags` has lost those that are taken apart here, and `line_info` is set.
  /// One word each, which may hold any character: "-DN=4", "-UN".
  Words macros{};
  Words include_folders{};
  Words first_includes{};  ///< Files that are read before the source.
  std::string toolkit{};   ///< Empty for a search.

  [[nodiscard]] bool has_flag(std::string_view name) const {
    for (std::string_view flag : options.flags) {  // NOLINT(readability-use-anyofallof)
      flag.remove_prefix(std::min(flag.find_first_not_of('-'), flag.size()));
      if (flag.substr(0, flag.find_first_of("= ")) == name) return true;
    }
    return false;
  }
};

/// Moves the flags that gpux must understand, however they are spelled, to where both compilers and the cache find
/// them.
inline Status take_known_flags(Settings& settings, Words& architectures) {
  struct Spelling {
    std::string_view flag;
    Words* into;
    std::string_view prefix{};
  };
  const std::initializer_list<Spelling> spellings = {
      {"--define-macro", &settings.macros, "-D"},      {"-D", &settings.macros, "-D"},
      {"--undefine-macro", &settings.macros, "-U"},    {"-U", &settings.macros, "-U"},
      {"--include-path", &settings.include_folders},   {"-I", &settings.include_folders},
      {"--system-include", &settings.include_folders}, {"-isystem", &settings.include_folders},
      {"--pre-include", &settings.first_includes},     {"-include", &settings.first_includes},
      {"--gpu-architecture", &architectures},          {"-arch", &architectures}};

  const Words flags = std::exchange(settings.options.flags, {});
  for (std::size_t at = 0; at < flags.size(); ++at) {
    const std::string_view flag = trimmed(flags[at]);
    const Spelling* spelling = spellings.begin();
    while (spelling != spellings.end() && !flag.starts_with(spelling->flag)) ++spelling;
    if (spelling == spellings.end()) {
      if (!flag.empty()) settings.options.flags.emplace_back(flag);
      continue;
    }
    std::string_view value = trimmed(flag.substr(spelling->flag.size()));
    if (value.starts_with('=')) value.remove_prefix(1);
    if (value.empty() && ++at < flags.size()) value = flags[at];
    if (value.empty()) return failure(Errc::invalid_argument, "the flag ", flag, " needs a value");
    spelling->into->push_back(concat(spelling->prefix, value));
  }
  return {};
}

inline Status check_define(const Define& define) {
  const std::string_view name = std::string_view(define.name).substr(0, define.name.find('('));
  if (is_identifier(name)) return {};
  return failure(Errc::invalid_argument, "the name of the define '", define.name, "' is not an identifier",
                 contains(name, "=") ? "; give its value apart from it" : "");
}

inline Status check_header(const Header& header) {
  const Words parts = split(header.name, '/');
  if (!parts.empty() && !has(parts, "..") && !header.name.starts_with('/') && !header.name.ends_with('/')) return {};
  return failure(Errc::invalid_argument, "the header '", header.name,
                 "' needs a relative name without '..', such as detail/step.h");
}

inline Status check_options(const BuildOptions& options) {
  if (options.optimization < 0 || options.optimization > 3) {
    return failure(Errc::invalid_argument, "optimization is ", options.optimization, ", but must be from 0 to 3");
  }
  if (const int registers = options.max_registers.value_or(16); registers < 16 || registers > 255) {
    return failure(Errc::invalid_argument, "max_registers is ", registers, ", but must be from 16 to 255");
  }
  for (const Define& define : options.defines) GPUX_TRY(check_define(define));
  Words names;
  for (const Header& header : options.headers) {
    GPUX_TRY(check_header(header));
    if (has(names, header.name)) return failure(Errc::invalid_argument, "two headers are named ", header.name);
    names.push_back(header.name);
  }
  for (const std::string& expression : options.instantiate) {
    if (trimmed(expression).empty()) return failure(Errc::invalid_argument, "an entry of instantiate is empty");
  }
  return {};
}

inline Expected<Settings> settings_of(const BuildOptions& options, const Destination& destination) {
  GPUX_TRY(check_options(options));
  Settings settings{destination, {}, options};
  settings.options.line_info = options.line_info.value_or(destination.kind == Destination::Kind::host);
  settings.toolkit = options.toolkit ? options.toolkit->string() : std::string(environment("GPUX_TOOLKIT"));
  for (Header& header : settings.options.headers) header.text = ptx::decode(std::move(header.text));
  for (const Define& define : options.defines) settings.macros.push_back(concat("-D", define.name, '=', define.value));
  for (const std::filesystem::path& path : options.include_paths) {
    settings.include_folders.push_back(path.empty() ? "." : path.string());
  }
  Words architectures{options.architecture};
  GPUX_TRY(take_known_flags(settings, architectures));
  const std::string name = architectures.back() == "native" ? "" : architectures.back();
  GPUX_TRY(settings.architecture, architecture_of(name, destination));
  for (std::string& macro : settings.macros) {
    // A preprocessor would end the definition at a line's end.
    for (char& character : macro) character = character == '\n' || character == '\r' ? ' ' : character;
  }
  return settings;
}

/// The flags that NVRTC and nvcc spell alike.
inline Words common_flags(const Settings& settings, const Architecture& architecture) {
  const BuildOptions& options = settings.options;
  Words flags{"-arch=" + architecture.name()};
  // NVRTC refuses some flags if they come twice, so the user's own take the place of these.
  const auto add = [&](bool is_wanted, std::string flag, std::initializer_list<std::string_view> rivals) {
    for (const std::string_view name : rivals) is_wanted = is_wanted && !settings.has_flag(name);
    if (is_wanted) flags.push_back(std::move(flag));
  };
  add(true, "-std=c++20", {"std"});
  add(options.optimization == 0, "-G", {"G", "device-debug"});
  add(options.optimization < 3, concat("-Xptxas=-O", options.optimization), {});
  add(options.fast_math, "--use_fast_math", {"use_fast_math"});
  add(*options.line_info && options.optimization > 0, "-lineinfo",
      {"lineinfo", "generate-line-info", "G", "device-debug"});
  add(options.max_registers.has_value(), concat("-maxrregcount=", options.max_registers.value_or(0)), {"maxrregcount"});
  add(options.relocatable, "-rdc=true", {"rdc", "relocatable-device-code"});
  flags.insert(flags.end(), options.flags.begin(), options.flags.end());
  return flags;
}

}  // namespace gpux::detail::compile
