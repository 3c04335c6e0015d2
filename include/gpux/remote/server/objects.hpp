// A session's objects, by the ids that its client gave them.
#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/remote/server/limits.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote::server {

/// Each type of object has a `noun` of its own.
class Objects {
 public:
  [[nodiscard]] Status check_free(Id id) const {
    if (id == 0 || all_.contains(id)) return failure(Errc::invalid_argument, "the id ", id, " is 0, or taken");
    if (all_.size() < most_objects) return {};
    return failure(Errc::out_of_memory, "the server's limit for a client is ", most_objects, " objects");
  }

  template <class T>
  Status add(Id id, std::shared_ptr<T> object) {
    GPUX_TRY(check_free(id));
    all_.emplace(id, Entry{std::move(object), T::noun});
    return {};
  }

  /// Null if there is no such `T`.
  template <class T>
  [[nodiscard]] std::shared_ptr<T> look_up(Id id) const {
    const auto found = all_.find(id);
    if (found == all_.end() || found->second.noun != T::noun) return nullptr;
    return std::static_pointer_cast<T>(found->second.object);
  }

  template <class T>
  [[nodiscard]] Expected<std::shared_ptr<T>> find(Id id) const {
    if (std::shared_ptr<T> object = look_up<T>(id)) return object;
    return failure(Errc::invalid_argument, "there is no ", T::noun, " with the id ", id);
  }

  /// As `find`, for one that must be of `device`.
  template <class T, class Device>
  [[nodiscard]] Expected<std::shared_ptr<T>> find(Id id, const Device& device) const {
    GPUX_TRY(std::shared_ptr<T> object, find<T>(id));
    if (&object->device() == &device) return object;
    return failure(Errc::invalid_argument, "the ", T::noun, " with the id ", id, " belongs to another device");
  }

  /// An id may name nothing, as after a request that failed.
  void release(Id id) { all_.erase(id); }

 private:
  struct Entry {
    std::shared_ptr<void> object;
    std::string_view noun;
  };

  std::unordered_map<Id, Entry> all_;
};

}  // namespace gpux::detail::remote::server
