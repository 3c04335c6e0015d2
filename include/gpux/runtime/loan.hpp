// The memory behind a buffer that stays someone else's: registered, or adopted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/callback_scope.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/allocation.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/hooks.hpp>

namespace gpux::detail {

/// Keeps lent memory alive; see `make_keeper`.
using Keeper = std::shared_ptr<void>;

struct LoanTerms {
  MemoryKind kind = MemoryKind::pinned;
  bool writable = true;
  bool is_adopted = false;
  Keeper keeper{};  ///< Without one, the lender may free the memory as soon as the loan is destroyed.
};

template <class B>
class Loan : public Origin {
 public:
  /// Of no bytes.
  Loan(DeviceOwner<B> owner, MemoryKind memory_kind) : Origin{owner.get(), memory_kind}, owner_(std::move(owner)) {}

  Loan(DeviceOwner<B> owner, raw::Memory<B> memory, std::size_t bytes, LoanTerms terms)
      : Origin{owner.get(), terms.kind, !terms.keeper, memory.copy_address() - memory.address()},
        owner_(std::move(owner)),
        range_(memory.address(), bytes),
        memory_(std::move(memory)),
        terms_(std::move(terms)) {
    owner_->backend.range_born(*memory_, range_, terms_.writable);
  }

  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  ~Loan() {
    if (!memory_) return;
    if (owner_->is_inherited()) {
      abandon(std::pair(std::move(memory_), std::move(terms_.keeper)));
      return;
    }
    if (!terms_.is_adopted) range_dropped(owner_->backend, range_);  // Adopted bytes may be another buffer's too.
    ++owner_->dying_loans;
    auto release = [&state = *owner_, range = range_, memory = std::move(memory_),
                    keeper = std::move(terms_.keeper)]() mutable {
      state.backend.range_died(*memory, range);
      memory.reset();
      keeper.reset();
      --state.dying_loans;
    };
    if (!is_borrowed || CallbackScope::is_active()) {
      owner_->reaper.release_after_work(std::move(release), range_.size());
      return;
    }
    // Not through the reaper, which would hold it back until each open `external` had returned.
    owner_->errors->unobserved(owner_->timelines.frontier().wait());
    release();
    owner_->errors->unobserved(seen_done(owner_->backend));
  }

  [[nodiscard]] std::span<std::byte> range() const { return range_; }

 private:
  DeviceOwner<B> owner_;
  std::span<std::byte> range_;
  std::optional<raw::Memory<B>> memory_;
  LoanTerms terms_;
};

/// If the range is taken, perhaps by a loan that was dropped and has not ended yet, waits for that and tries again.
template <class B, class Borrow>
Expected<raw::Memory<B>> borrow_or_reclaim(DeviceState<B>& device, Borrow borrow) {
  const bool may_help = device.dying_loans > 0;
  auto memory = borrow();
  if (!memory.has_error() || !may_help) return memory;
  device.reaper.flush();
  return borrow();
}

template <class B>
Expected<std::shared_ptr<Loan<B>>> register_bytes(const DeviceOwner<B>& device, std::span<std::byte> range,
                                                  bool writable) {
  GPUX_TRY(admit_on(device, "register_memory"));
  if (range.empty()) return std::make_shared<Loan<B>>(device, MemoryKind::pinned);
  GPUX_TRY(device->tripwires.allocation.pass());
  const auto borrow = [&] { return device->backend.register_memory(range, writable); };
  GPUX_TRY(auto memory, device->answer("register_memory", borrow_or_reclaim(*device, borrow)));
  return std::make_shared<Loan<B>>(device, std::move(memory), range.size(), LoanTerms{.writable = writable});
}

constexpr MemoryKind memory_kind_of(AddressKind kind) {
  switch (kind) {
    case AddressKind::pinned: return MemoryKind::pinned;
    case AddressKind::managed: return MemoryKind::managed;
    default: return MemoryKind::device;
  }
}

inline Expected<std::span<std::byte>> foreign_range(std::byte* address, Elements elements, std::size_t alignment) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  const Expected<std::size_t> bytes = elements.bytes();
  if (!bytes || number + *bytes < number) {
    return failure(Errc::invalid_argument, "adopt: no memory holds ", elements.count, " elements of ",
                   counted(elements.element_size, "byte"), " there; is the count negative?");
  }
  if (address == nullptr) return failure(Errc::invalid_argument, "adopt: the pointer is null");
  if (number % alignment != 0) {
    return failure(Errc::invalid_argument, "adopt: the pointer is no multiple of ", alignment, ", as its type needs");
  }
  return std::span(address, *bytes);
}

/// A range in a pool's slab must lie in one live buffer.
template <class B>
Status check_pooled(const DeviceState<B>& device, std::span<std::byte> range) {
  const std::optional<AddressInfo> buffer = device.locate_in_pools(range.data());
  if (!buffer) return {};
  if (buffer->bytes == 0)
    return failure(Errc::invalid_argument, "adopt: the pointer is into no live buffer of the pool");
  const auto offset = static_cast<std::size_t>(range.data() - static_cast<const std::byte*>(buffer->begin));
  if (range.size() <= buffer->bytes - offset) return {};
  return failure(Errc::invalid_argument, "adopt: ", counted(range.size(), "byte"), " there reach past the end of a ",
                 buffer->bytes, "-byte buffer");
}

/// `terms` need no kind.
template <class B>
Expected<std::shared_ptr<Loan<B>>> adopt_bytes(const DeviceOwner<B>& device, std::byte* address, Elements elements,
                                               std::size_t alignment, LoanTerms terms) {
  GPUX_TRY(admit_on(device, "adopt"));
  if (elements.count == 0) return std::make_shared<Loan<B>>(device, MemoryKind::device);
  GPUX_TRY(const auto range, foreign_range(address, elements, alignment));
  GPUX_TRY(check_pooled(*device, range));
  const auto borrow = [&] { return device->backend.adopt_memory(range); };
  GPUX_TRY(auto memory, device->answer("adopt", borrow_or_reclaim(*device, borrow)));
  GPUX_TRY(const AddressInfo found, device->answer("adopt", device->backend.locate(address)));
  terms.kind = memory_kind_of(found.kind);
  return std::make_shared<Loan<B>>(device, std::move(memory), range.size(), std::move(terms));
}

}  // namespace gpux::detail
