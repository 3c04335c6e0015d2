// Keeps what compilers made, in memory and on disk. Whatever goes wrong here is only a miss.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/compile/cache/disk_store.hpp>
#include <gpux/compile/cache/key.hpp>
#include <gpux/compile/cache/memory_store.hpp>
#include <gpux/compile/cache/settings.hpp>
#include <gpux/core/fork.hpp>

namespace gpux::detail::cache {

/// Any thread may use it.
class [[gnu::visibility("default")]] Cache {
 public:
  explicit Cache(Settings settings) : settings_(std::move(settings)), memory_(settings_.memory_bytes) {
    if (!settings_.folder.empty()) disk_.emplace(settings_.folder, settings_.disk_bytes);
  }

  /// The process's cache, made anew if the environment now asks for another. Settings that cannot be read keep it off
  /// the disk; `settings_from_environment` says what is wrong with them.
  static std::shared_ptr<Cache> shared() {
    struct Current {
      std::mutex mutex;
      std::shared_ptr<Cache> cache;
    };
    const Forks::Delay delay = Forks::delay();
    static Current& current = *new Current;  // Never destroyed: a static object's destructor may load a program.

    const Expected<Settings> asked = settings_from_environment();
    const Settings settings = asked ? *asked : Settings{};
    const std::scoped_lock lock(current.mutex);
    if (!current.cache || current.cache->settings_ != settings) current.cache = std::make_shared<Cache>(settings);
    return current.cache;
  }

  [[nodiscard]] std::optional<std::string> get(const Key& key) {
    const Forks::Delay delay = Forks::delay();
    const Digest digest = key.digest();
    std::optional<std::string> bytes = memory_.get(digest);
    if (bytes || !disk_) return bytes;
    bytes = disk_->get(digest);
    if (bytes) memory_.put(digest, *bytes);
    return bytes;
  }

  /// Replaces any entry with this key.
  void put(const Key& key, std::string_view bytes) {
    const Forks::Delay delay = Forks::delay();
    const Digest digest = key.digest();
    memory_.put(digest, bytes);
    if (disk_) disk_->put(digest, bytes);
  }

 private:
  Settings settings_;
  MemoryStore memory_;
  std::optional<DiskStore> disk_;
};

}  // namespace gpux::detail::cache
