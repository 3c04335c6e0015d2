// Finds a kernel or a variable by any of its names.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <gpux/compile/cpp_name.hpp>
#include <gpux/compile/product.hpp>
#include <gpux/compile/text.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::compile {

/// How well a name fits, from the worst to the best.
enum class Fit { none, inner_template, inner, outer_template, outer, symbol };

/// What is asked may leave out outer namespaces, template arguments and parameters.
inline Fit fit_of(const CppName& asked, const CppName& name) {
  if (!asked.parameters.empty() && asked.parameters != name.parameters) return Fit::none;
  if (!asked.arguments.empty() && asked.arguments != name.arguments) return Fit::none;
  const bool is_whole = asked.arguments == name.arguments;
  if (asked.path == name.path || asked.path == "::" + name.path) return is_whole ? Fit::outer : Fit::outer_template;
  if (name.path.ends_with("::" + asked.path)) return is_whole ? Fit::inner : Fit::inner_template;
  return Fit::none;
}

inline std::string listed(Words names) {
  constexpr std::size_t most = 32;
  if (names.empty()) return "none";
  if (names.size() <= most) return joined(names, ", ");
  const std::size_t others = names.size() - most;
  names.resize(most);
  return concat(joined(names, ", "), " and ", others, " more");
}

template <class Info>
Expected<const Info*> look_up(const Declarations& declarations, const std::vector<Info>& all, std::string_view noun,
                              std::string_view name) {
  std::string_view symbol = name;
  for (const Instance& instance : declarations.instances) {
    if (instance.expression == name) symbol = instance.name;
  }
  const bool is_symbol = std::ranges::find(all, symbol, &Info::name) != all.end();
  const CppName asked(name);
  Fit best = Fit::none;
  std::vector<const Info*> found;
  for (const Info& info : all) {
    if (is_symbol && info.name != symbol) continue;
    const Fit fit = is_symbol ? Fit::symbol : fit_of(asked, CppName(info.cpp_name));
    if (fit > best) found.clear();
    best = std::max(best, fit);
    if (fit == best) found.push_back(&info);
  }
  if (best != Fit::none && found.size() == 1) return found.front();

  Words names;
  for (const Info* info : found) names.push_back(info->cpp_name);
  if (best != Fit::none) {
    return failure(Errc::invalid_argument, "the name '", name, "' is ambiguous in ", declarations.program,
                   ": it fits the ", noun, "s ", listed(names),
                   names.front() == names.back() ? ", which are private to different sources" : "; give more of it");
  }
  const bool may_be_template = !asked.arguments.empty() || (all.empty() && !declarations.build.compiler.empty());
  return failure(Errc::not_found, declarations.program, " has no ", noun, " named '", name, "'; it has ", listed(names),
                 may_be_template ? ". A template needs a use in the source, or the option `instantiate`" : "");
}

inline Status check_readable(const Declarations& declarations, const KernelInfo& kernel) {
  if (!has(declarations.unreadable, kernel.name)) return {};
  return failure(Errc::unsupported, "kernel ", kernel.name, " of ", declarations.program,
                 " is declared in syntax that gpux does not know, so its launches could not be checked");
}

}  // namespace gpux::detail::compile
