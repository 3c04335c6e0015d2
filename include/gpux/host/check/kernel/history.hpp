// The latest accesses to each word of some memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include <gpux/host/check/kernel/clock.hpp>
#include <gpux/host/storage.hpp>

namespace gpux::detail::host::check {

/// A strong access is atomic or volatile. A silent write left the bytes as they were, or another thread wrote the same.
enum class Kind : std::uint8_t { read, strong_read, silent_write, strong_write, write };

/// One access to one word, packed into 64 bits. An empty one is all zeros.
class Record {
 public:
  static constexpr std::uint32_t most_sites = 1U << 17;

  Record() = default;
  Record(Time time, unsigned thread, std::uint32_t site, Kind kind, unsigned bytes)
      : bits_(std::uint64_t{time} << 34 | std::uint64_t{thread} << 24 | site << 7 | static_cast<unsigned>(kind) << 4 |
              bytes) {}

  [[nodiscard]] Time time() const { return static_cast<Time>(bits_ >> 34); }
  [[nodiscard]] unsigned thread() const { return bits_ >> 24 & 1023; }
  [[nodiscard]] std::uint32_t site() const { return bits_ >> 7 & (most_sites - 1); }
  [[nodiscard]] Kind kind() const { return static_cast<Kind>(bits_ >> 4 & 7); }
  /// A bit for each byte of the word.
  [[nodiscard]] unsigned bytes() const { return bits_ & 15; }

  [[nodiscard]] bool differs_only_in_bytes(Record other) const { return (bits_ ^ other.bits_) < 16; }
  void add_bytes(unsigned bytes) { bits_ |= bytes; }
  void remove_bytes(unsigned bytes) {
    bits_ &= ~std::uint64_t{bytes};
    if (this->bytes() == 0) bits_ = 0;
  }
  void set_kind(Kind kind) { bits_ = (bits_ & ~std::uint64_t{0x70}) | static_cast<unsigned>(kind) << 4; }

 private:
  std::uint64_t bits_;
};

/// Three records hold a write and two readers: of many, one may be ordered before the next write, but seldom two.
using Cell = std::array<Record, 3>;

/// All zeros is a page that nobody has touched.
struct Page {
  static constexpr std::size_t bytes = 1024;
  using Bitmap = std::array<std::uint64_t, bytes / 64>;

  std::array<Cell, bytes / 4> cells;
  /// A bit for each byte that was ever read, written, read strongly and written strongly.
  std::array<Bitmap, 4> touched;

  /// The cell of the word at `offset`, of which `word_bytes` are touched in the `way`th of those ways.
  Cell& touch(std::uint64_t offset, unsigned word_bytes, std::size_t way) {
    touched[way][offset % bytes / 64] |= std::uint64_t{word_bytes} << (offset & 60);
    return cells[offset % bytes / 4];
  }
};

/// Hands out pages, close together however scattered the memory that they stand for.
class PagePool {
 public:
  Page* take() {
    if (rest_.empty()) grow();
    Page* page = rest_.data();
    rest_ = rest_.subspan(1);
    return page;
  }

 private:
  static constexpr std::size_t small_chunks = 128;

  [[gnu::noinline]] void grow() {
    const std::size_t bytes = chunks_.size() < small_chunks ? huge_page / 8 : 2 * huge_page;
    const std::align_val_t alignment{bytes < huge_page ? alignof(Page) : huge_page};
    void* chunk = ::operator new(bytes, alignment);
    chunks_.emplace_back(chunk, [alignment](void* unused) { ::operator delete(unused, alignment); });
    ask_for_huge_pages(chunk, bytes);
    rest_ = {static_cast<Page*>(chunk), bytes / sizeof(Page)};
  }

  std::vector<std::shared_ptr<void>> chunks_;
  std::span<Page> rest_;
};

class History {
 public:
  History(PagePool& pool, std::uint64_t size) : pool_(&pool), tables_((size + table_bytes - 1) / table_bytes) {}

  Page& page_at(std::uint64_t offset) {
    const std::unique_ptr<Table>& table = tables_[offset / table_bytes];
    Page* page = table ? (*table)[offset % table_bytes / Page::bytes] : nullptr;
    return page != nullptr ? *page : add_page(offset);
  }

  /// Calls `visit(offset, page)` for those that were touched, in ascending order.
  template <class Visit>
  void for_each_page(Visit visit) {
    std::ranges::sort(offsets_);
    for (const std::uint64_t offset : offsets_) visit(offset, page_at(offset));
  }

  void clear() {
    for (const std::uint64_t offset : offsets_) clear(page_at(offset));
  }

 private:
  using Table = std::array<Page*, 256>;
  static constexpr std::uint64_t table_bytes = 256 * Page::bytes;

  static void clear(Page& page) { std::memset(&page, 0, sizeof page); }

  [[gnu::noinline]] Page& add_page(std::uint64_t offset) {
    std::unique_ptr<Table>& table = tables_[offset / table_bytes];
    if (!table) table = std::make_unique<Table>();
    offsets_.push_back(offset - offset % Page::bytes);
    Page* page = (*table)[offset % table_bytes / Page::bytes] = pool_->take();
    clear(*page);
    return *page;
  }

  PagePool* pool_;
  std::vector<std::unique_ptr<Table>> tables_;
  std::vector<std::uint64_t> offsets_;
};

}  // namespace gpux::detail::host::check
