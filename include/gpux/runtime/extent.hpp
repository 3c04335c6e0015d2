// A span without its types, and the check that a device may use it now.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail {

class OriginLink;

/// What a span knows of the buffer or the program that it views, and lives as long as.
struct Origin {
  const void* device = nullptr;  ///< Its `DeviceState`, to compare.
  MemoryKind kind = MemoryKind::device;
  bool is_borrowed = false;        ///< Its lender may free the bytes once the buffer is dropped.
  std::ptrdiff_t copy_offset = 0;  ///< From an address as kernels see it to the one that a copy takes.
  const std::weak_ptr<const Origin>* lasting = nullptr;  ///< Of a graph's temporary: a link that outlives its buffer.
  const OriginLink* viewed = nullptr;                    ///< What a texture views, and is of no use without.
};

/// A weak pointer to an origin, or its owner. A copy of an owner is weak, so a buffer pays for one only when viewed.
class OriginLink {
 public:
  OriginLink() = default;

  template <class Derived>
  OriginLink(const std::shared_ptr<Derived>& viewed) : weak_(viewed) {}

  [[nodiscard]] static OriginLink owning(std::shared_ptr<const Origin> origin) {
    OriginLink link;
    link.owned_ = std::move(origin);
    return link;
  }

  OriginLink(const OriginLink& other) : weak_(other.owned_ ? std::weak_ptr(other.owned_) : other.weak_) {}
  OriginLink(OriginLink&&) noexcept = default;
  OriginLink& operator=(const OriginLink& other) { return *this = OriginLink(other); }
  OriginLink& operator=(OriginLink&&) noexcept = default;
  ~OriginLink() = default;

  /// Null unless this is the owner.
  [[nodiscard]] const Origin* owned() const noexcept { return owned_.get(); }
  [[nodiscard]] std::shared_ptr<const Origin> lock() const noexcept { return owned_ ? owned_ : weak_.lock(); }
  [[nodiscard]] bool expired() const noexcept { return !owned_ && weak_.expired(); }

 private:
  std::shared_ptr<const Origin> owned_;
  std::weak_ptr<const Origin> weak_;
};

struct Extent {
  OriginLink origin{};
  std::byte* address = nullptr;
  std::size_t bytes = 0;
  /// Why a slice could not be made. Slicing has no result to check, so the slice's first use gives this.
  std::shared_ptr<const Error> flaw{};

  [[nodiscard]] static Extent flawed(Error error) { return {.flaw = std::make_shared<const Error>(std::move(error))}; }
};

[[gnu::cold, gnu::noinline]] inline Error why_unusable(const Extent& extent, const Origin* origin) {
  if (extent.flaw) return *extent.flaw;
  if (origin != nullptr) {
    return failure(Errc::invalid_argument, "the memory belongs to another device; allocate it on this one");
  }
  if (extent.address != nullptr) {
    return failure(Errc::expired, "the span's buffer or program is gone; keep it while the span is in use");
  }
  return failure(Errc::expired,
                 "the span, buffer or texture is empty (default-constructed or moved from), or its owner is gone");
}

/// An extent while one call uses it. It keeps the memory from being released until that call's work is counted.
class ExtentUse {
 public:
  ExtentUse() = default;

  /// A buffer's own extent holds its origin already, which spares a launch two atomic operations.
  explicit ExtentUse(const Extent& extent)
      : extent_(&extent),
        held_(extent.origin.owned() != nullptr ? nullptr : extent.origin.lock()),
        origin_(extent.origin.owned() != nullptr ? extent.origin.owned() : held_.get()) {
    if (origin_ != nullptr && origin_->viewed != nullptr) [[unlikely]]
      hold_viewed();
  }

  explicit operator bool() const { return extent_ != nullptr; }

  [[nodiscard]] Status check(const void* device) const {
    if (origin_ == nullptr || origin_->device != device) [[unlikely]]
      return why_unusable(*extent_, origin_);
    return {};
  }

  [[nodiscard]] const Extent& extent() const { return *extent_; }

  /// Only after `check` has passed.
  [[nodiscard]] const Origin& origin() const { return *origin_; }

 private:
  [[gnu::cold, gnu::noinline]] void hold_viewed() {
    const auto both = std::make_shared<std::pair<decltype(held_), decltype(held_)>>(held_, origin_->viewed->lock());
    if (!both->second) origin_ = nullptr;
    held_ = {both, origin_};
  }

  const Extent* extent_ = nullptr;
  std::shared_ptr<const Origin> held_;
  const Origin* origin_ = nullptr;
};

}  // namespace gpux::detail
