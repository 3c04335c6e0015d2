// Finds every path that a compiler may look at for a source. It evaluates no #if and stops at no first match, so it
// finds too many and never too few.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/cache/dependencies.hpp>
#include <gpux/compile/cache/directives.hpp>
#include <gpux/compile/cache/include_search.hpp>
#include <gpux/compile/cache/macros.hpp>
#include <gpux/compile/posix.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::cache {

/// `name` as it is reached from `folder`, without any "./" or "//".
inline std::string path_in(std::string_view folder, std::string_view name) {
  const std::string whole = folder.empty() || name.starts_with('/') ? std::string(name) : concat(folder, '/', name);
  std::vector<std::string> parts;
  append_parts(parts, whole, '/');
  std::string path = whole.starts_with('/') ? "/" : "";
  for (const std::string& part : parts) {
    if (!part.empty() && part != ".") path.append(path.empty() || path == "/" ? "" : "/").append(part);
  }
  return path;
}

inline std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

struct Scan {
  Dependencies found;
  bool is_whole = false;  ///< What the compiler makes depends on nothing else.
};

class IncludeScanner {
 public:
  /// `start` is from `separate_past_changes`.
  IncludeScanner(const IncludeSearch& search, std::int64_t start) : search_(search), start_(start) {
    for (const std::string& folder : all_folders(search)) folders_.insert(path_in("", folder));
  }

  /// For a compiler that is yet to run.
  Scan scan() && {
    read_roots();
    // A header that a macro names may define more macros.
    for (std::size_t known = SIZE_MAX; known != seen_.size();) {
      known = seen_.size();
      while (!unread_.empty()) read_next();
      resolve_operands();
    }
    return {std::move(found_), can_watch_ && flag_values(search_, {"@", "-optf", "--options-file"}).empty()};
  }

  /// For a compiler that began after `start`, and says that it read these files. They are scanned for what could come
  /// to shadow them.
  Scan scan(const std::vector<std::string>& files_read) && {
    if (files_read.empty()) return {};
    follows_includes_ = false;
    for (const std::string& file : files_read) {
      const std::string path = path_in("", file);
      if (look_at(path) != PathState::Kind::file) {
        can_watch_ = false;
        continue;
      }
      unread_.push_back(path);
      for (const std::string& folder : folders_) {
        if (path.starts_with(folder + '/')) look_for(concat('<', path.substr(folder.size() + 1), '>'), "");
      }
    }
    return std::move(*this).scan();
  }

 private:
  /// What a directive has after its name, and the folder of its file.
  using Operands = std::set<std::pair<std::string, std::string>>;

  static constexpr std::size_t most_paths = 1U << 18U;

  void read_roots() {
    for (std::string definition : flag_values(search_, {"-D", "--define-macro"})) {
      if (const std::size_t equals = definition.find('='); equals != std::string::npos) {
        definition[equals] = ' ';
      } else {
        definition += " 1";
      }
      macros_.define(definition);
    }
    for (const std::string& name : flag_values(search_, {"-include", "--pre-include"})) {
      look_for(concat('"', name, '"'), "");
    }
    read_text(std::string(search_.text), search_.folder);
    for (const auto& [name, text] : search_.headers) {
      read_text(text, folder_of(name));
      read_text(text, path_in(search_.folder, folder_of(name)));
    }
  }

  void read_next() {
    const std::string path = std::move(unread_.back());
    unread_.pop_back();
    const std::string folder = folder_of(path);
    // Headers that include one another through ".." have no end of names.
    const bool is_new = read_.insert(concat(real_path(folder + '.'), '/', path.substr(folder.size()))).second;
    if (!is_new && path.find("../") != std::string::npos) return;
    // A change since `look_at` read it shows in its stamp, or made it unsettled.
    read_text(read_header(path).value_or(""), folder);
  }

  void read_text(std::string text, const std::string& folder) {
    for (const char* macro : {"__DATE__", "__TIME__", "__TIMESTAMP__"}) {
      if (memmem(text.data(), text.size(), macro, std::strlen(macro)) != nullptr) can_watch_ = false;
    }
    for (Directive& directive : read_directives(std::move(text))) {
      const std::string& name = directive.name;
      if (name == "define") {
        macros_.define(directive.rest);
      } else if (name == "if" || name == "elif") {
        conditions_.emplace(std::move(directive.rest), folder);
      } else if (name == "include" || name == "include_next" || name == "import" || name == "embed") {
        if (const std::string_view header = header_name(directive.rest); !header.empty()) {
          look_for(header, folder);
        } else {
          computed_.emplace(std::move(directive.rest), folder);
        }
      }
    }
  }

  void resolve_operands() {
    for (const auto& [operand, folder] : computed_) {
      if (!look_for_any(operand, folder) && follows_includes_) can_watch_ = false;
    }
    const Macros::Texts in_definitions = macros_.find_probes();
    std::set<std::string> folders;
    for (const auto& [condition, folder] : conditions_) {
      folders.insert(folder);
      for (const std::string& operand : macros_.probed_in(condition)) can_watch_ &= look_for_any(operand, folder);
    }
    for (const std::string& operand : in_definitions) {
      for (const std::string& folder : folders) can_watch_ &= look_for_any(operand, folder);
    }
  }

  /// False if it is not known what `operand` may name.
  bool look_for_any(std::string_view operand, const std::string& folder) {
    const std::optional<Macros::Texts> headers = macros_.headers(operand);
    for (const std::string& header : headers.value_or(Macros::Texts{})) look_for(header, folder);
    return headers.has_value();
  }

  /// `header` has its delimiters, and stands in a file in `includer`.
  void look_for(std::string_view header, const std::string& includer) {
    const std::string_view name = header.substr(1, header.size() - 2);
    if (header.starts_with('"')) {
      look_at(path_in(includer, name));
      look_at(path_in("", name));
    }
    if (!searched_.emplace(name).second) return;
    for (const std::string& folder : folders_) look_at(path_in(folder, name));
  }

  PathState::Kind look_at(const std::string& path) {
    if (const auto known = seen_.find(path); known != seen_.end()) return known->second;
    if (seen_.size() > most_paths || path.size() > PATH_MAX) {
      can_watch_ = false;
      return PathState::Kind::absent;
    }
    // One missing folder stands for all that would be in it, which keeps the list short.
    const std::size_t slash = path.rfind('/');
    if (slash != std::string::npos && slash > 0 && look_at(path.substr(0, slash)) != PathState::Kind::folder) {
      return PathState::Kind::absent;
    }
    PathState state = PathState::of(path.c_str(), start_);
    if (state.kind == PathState::Kind::other) can_watch_ = false;
    if (state.kind == PathState::Kind::file) {
      const std::optional<std::string> text = read_header(path);
      // After the compiler ran, only a settled file is sure to be as it was then.
      if (!text || (!follows_includes_ && state.is_settled == 0)) can_watch_ = false;
      if (text) state.contents = digest_of(*text);
      if (follows_includes_) unread_.push_back(path);
    }
    found_.add(path, state);
    return seen_[path] = state.kind;
  }

  const IncludeSearch& search_;
  std::int64_t start_;
  std::set<std::string> folders_;
  bool follows_includes_ = true;

  std::map<std::string, PathState::Kind> seen_;
  std::set<std::string> searched_;  // Names that were looked for in `folders_`.
  std::vector<std::string> unread_;
  std::set<std::string> read_;  // By their real folders.
  Macros macros_;
  Operands computed_;
  Operands conditions_;

  Dependencies found_;
  bool can_watch_ = true;
};

}  // namespace gpux::detail::cache
