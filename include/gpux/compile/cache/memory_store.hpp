// The cache's entries in memory. Those used longest ago make room for new ones.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <gpux/compile/cache/digest.hpp>

namespace gpux::detail::cache {

class MemoryStore {
 public:
  explicit MemoryStore(std::size_t limit) : limit_(limit) {}

  [[nodiscard]] std::optional<std::string> get(const Digest& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key.view());
    if (found == index_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->bytes;
  }

  void put(const Digest& key, std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = index_.find(key.view()); found != index_.end()) erase(found->second);
    if (cost(bytes) > limit_) return;
    while (used_ + cost(bytes) > limit_) erase(--entries_.end());
    entries_.push_front({key, std::string(bytes)});
    used_ += cost(bytes);
    index_.emplace(entries_.front().key.view(), entries_.begin());
  }

 private:
  struct Entry {
    Digest key;
    std::string bytes;
  };
  using Entries = std::list<Entry>;

  static std::size_t cost(std::string_view bytes) { return sizeof(Entry) + bytes.size(); }

  void erase(Entries::iterator entry) {
    used_ -= cost(entry->bytes);
    index_.erase(entry->key.view());
    entries_.erase(entry);
  }

  std::size_t limit_;
  std::mutex mutex_;
  std::size_t used_ = 0;
  Entries entries_;  // The latest used comes first.
  std::map<std::string_view, Entries::iterator> index_;
};

}  // namespace gpux::detail::cache
