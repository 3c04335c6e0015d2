// Collects how often each line of a device's kernels ran, and adds that to an lcov file.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <gpux/core/error_log.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/update_file.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/lcov.hpp>

namespace gpux::detail::host {

/// Saves when it is destroyed, and at exit if it still lives then. Any thread may use it.
class Coverage {
 public:
  /// Fails now if the file cannot be added to, rather than when the counts are there to lose.
  static Expected<std::shared_ptr<Coverage>> open(const std::filesystem::path& path, std::shared_ptr<ErrorLog> errors) {
    std::error_code has_no_folder;
    std::filesystem::path absolute = std::filesystem::absolute(path, has_no_folder);
    GPUX_TRY(add_to_file(absolute, {}));
    return std::make_shared<Coverage>(std::move(absolute), std::move(errors));
  }

  Coverage(std::filesystem::path path, std::shared_ptr<ErrorLog> errors)
      : path_(std::move(path)), errors_(std::move(errors)) {
    const Forks::Delay delay = Forks::delay();
    const std::scoped_lock lock(living().mutex);
    living().all.insert(this);
  }

  Coverage(const Coverage&) = delete;
  Coverage& operator=(const Coverage&) = delete;

  ~Coverage() {
    {
      const Forks::Delay delay = Forks::delay();
      const std::scoped_lock lock(living().mutex);
      living().all.erase(this);
    }
    errors_->unobserved(save());
  }

  void add(std::span<const LineCount> lines) {
    const std::scoped_lock lock(mutex_);
    for (const LineCount& each : lines) unsaved_[lcov_file_name(each.file)][each.line] += each.count;
  }

 private:
  struct Living {
    std::mutex mutex;
    std::set<Coverage*> all;
  };

  /// Never destroyed: a static device may go after any static of ours.
  static Living& living() {
    static Living* const instance = [] {
      static_cast<void>(std::atexit(save_all));
      return new Living;
    }();
    return *instance;
  }

  /// A user's handler may refer to what is gone by now, so a failure is printed.
  static void save_all() {
    const std::scoped_lock lock(living().mutex);
    for (Coverage* coverage : living().all) {
      if (coverage->birthmark_.is_inherited()) continue;  // The parent saves those counts.
      if (const Status saved = coverage->save(); !saved) print_error(saved.error());
    }
  }

  static Status add_to_file(const std::filesystem::path& path, LineCounts counts) {
    const Status added = update_file(path, [&](std::string_view old) -> Expected<std::string> {
      GPUX_TRY(add_lcov(old, counts));
      return to_lcov(counts);
    });
    return added ? added : in_context(added.error(), "cannot add coverage to ", path.string());
  }

  Status save() {
    const std::scoped_lock lock(mutex_);
    return unsaved_.empty() ? Status() : add_to_file(path_, std::exchange(unsaved_, {}));
  }

  std::filesystem::path path_;
  std::shared_ptr<ErrorLog> errors_;
  Forks::Birthmark birthmark_;
  std::mutex mutex_;
  LineCounts unsaved_;
};

}  // namespace gpux::detail::host
