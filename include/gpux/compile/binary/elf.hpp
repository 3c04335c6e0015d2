// The sections and symbols of a 64-bit ELF file, as views of its bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <gpux/compile/binary/bytes.hpp>
#include <gpux/core/expected.hpp>

namespace gpux::detail::binary {

/// Declares its own records: <elf.h> would put thousands of macros into every file that includes gpux.
class Elf {
 public:
  struct Header {
    std::uint32_t magic;
    std::uint8_t word_class, byte_order, ident_version, abi;
    std::uint8_t abi_version;
    alignas(8) std::uint16_t type;
    std::uint16_t machine;
    std::uint32_t version;
    std::uint64_t entry, segments_offset, sections_offset;
    std::uint32_t flags;
    std::uint16_t size, segment_size, segment_count, section_size, section_count, names_section;
  };

  struct Section {
    std::string_view name;
    std::uint32_t type = 0;
    std::uint32_t link = 0;
    std::string_view contents;  ///< Empty if it takes no room in the file.
  };

  struct Symbol {
    std::string_view name;
    std::uint8_t type = 0;
    bool is_global = false;  ///< Neither local nor weak.
    std::uint8_t other = 0;
    std::uint64_t size = 0;
    const Section* section = nullptr;  ///< Null if it is undefined.
  };

  /// Checks that all which the file's tables name lies within it. `what` is its noun in messages.
  static Expected<Elf> read(std::string_view bytes, std::string_view what) {
    const std::optional<Header> header = read_at<Header>(bytes, 0);
    if (!header || !bytes.starts_with("\177ELF")) return damaged(what, "it has no ELF header");
    if (header->word_class != 2 || header->byte_order != 1) {
      return failure(Errc::unsupported, "the ", what, " is not for a 64-bit little-endian machine");
    }
    Elf elf(bytes, what, *header);
    GPUX_TRY(elf.check_segments());
    GPUX_TRY(elf.read_sections());
    return elf;
  }

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] bool is_relocatable() const { return header_.type == 1; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }

  /// They point into this object.
  [[nodiscard]] Expected<std::vector<Symbol>> symbols() const {
    const Section* const table = section_of_type(symbol_table);
    if (table == nullptr || table->link >= sections_.size()) return damaged(what_, "it has no symbol table");
    const Section* const far_indices = section_of_type(symbol_section_indices);
    Names names(sections_[table->link].contents);
    std::vector<Symbol> symbols;
    while (const auto record = read_at<SymbolRecord>(table->contents, symbols.size() * sizeof(SymbolRecord))) {
      const std::optional<std::string_view> name = names.at(record->name);
      if (!name) return damaged(what_, "symbol ", symbols.size(), " has no name");
      std::uint32_t index = record->section;
      if (index == index_elsewhere && far_indices != nullptr) {
        index = read_at<std::uint32_t>(far_indices->contents, symbols.size() * sizeof index).value_or(0);
      }
      symbols.push_back({.name = *name,
                         .type = static_cast<std::uint8_t>(record->info & 0xFU),
                         .is_global = record->info >> 4U == 1,
                         .other = record->other,
                         .size = record->size,
                         .section = index != 0 && index < sections_.size() ? &sections_[index] : nullptr});
    }
    return symbols;
  }

 private:
  struct SegmentRecord {
    std::uint32_t type, flags;
    std::uint64_t offset, address, physical_address, size, size_in_memory, alignment;
  };

  struct SectionRecord {
    std::uint32_t name, type;
    std::uint64_t flags, address, offset, size;
    std::uint32_t link, info;
    std::uint64_t alignment, entry_size;
  };

  struct SymbolRecord {
    std::uint32_t name;
    std::uint8_t info, other;
    std::uint16_t section;
    std::uint64_t value, size;
  };

  static_assert(sizeof(Header) == 64 && sizeof(SegmentRecord) == 56 && sizeof(SectionRecord) == 64 &&
                sizeof(SymbolRecord) == 24);

  /// A string table. Names may share their ends, but not so often that a small file could keep a reader busy.
  class Names {
   public:
    explicit Names(std::string_view table) : table_(table), budget_(16 * table.size()) {}

    std::optional<std::string_view> at(std::size_t offset) {
      const std::size_t end = table_.find('\0', offset);
      if (end == std::string_view::npos || end - offset > budget_) return std::nullopt;
      budget_ -= end - offset;
      return table_.substr(offset, end - offset);
    }

   private:
    std::string_view table_;
    std::size_t budget_;
  };

  static constexpr std::uint32_t symbol_table = 2, no_bits = 8, symbol_section_indices = 18;
  static constexpr std::uint32_t first_processor_type = 0x70000000;
  static constexpr std::uint16_t index_elsewhere = 0xFFFF;

  Elf(std::string_view bytes, std::string_view what, const Header& header)
      : bytes_(bytes), what_(what), header_(header) {}

  template <class Record>
  [[nodiscard]] std::optional<std::vector<Record>> read_table(std::uint64_t offset, std::uint64_t count,
                                                              std::size_t record_size) const {
    std::vector<Record> records;
    if (count != 0 && (record_size != sizeof(Record) || offset > bytes_.size())) return std::nullopt;
    while (records.size() < count) {
      const std::optional<Record> record = read_at<Record>(bytes_, offset + records.size() * sizeof(Record));
      if (!record) return std::nullopt;
      records.push_back(*record);
    }
    return records;
  }

  [[nodiscard]] Status check_segments() const {
    const auto table = read_table<SegmentRecord>(header_.segments_offset, header_.segment_count, header_.segment_size);
    if (!table) return damaged(what_, "its table of segments does not fit its ", bytes_.size(), " bytes");
    for (const SegmentRecord& segment : *table) {
      if (!slice(bytes_, segment.offset, segment.size)) return damaged(what_, "a segment lies past its end");
    }
    return {};
  }

  /// A relocatable cubin gives its zeroed and shared variables writable sections of CUDA's own types.
  [[nodiscard]] std::optional<std::string_view> contents_of(const SectionRecord& record) const {
    const bool is_writable = (record.flags & 1U) != 0;
    if (record.type == 0 || record.type == no_bits || (record.type >= first_processor_type && is_writable)) return "";
    return slice(bytes_, record.offset, record.size);
  }

  Status read_sections() {
    // Numbers too large for the header stand in the first record.
    const SectionRecord first = read_at<SectionRecord>(bytes_, header_.sections_offset).value_or(SectionRecord{});
    const std::uint64_t count = header_.section_count != 0 ? header_.section_count : first.size;
    const std::uint32_t names_index = header_.names_section != index_elsewhere ? header_.names_section : first.link;
    const auto table = read_table<SectionRecord>(header_.sections_offset, count, header_.section_size);
    if (!table || names_index >= count) {
      return damaged(what_, "its table of sections does not fit its ", bytes_.size(), " bytes");
    }
    Names names(contents_of((*table)[names_index]).value_or(""));
    for (const SectionRecord& record : *table) {
      const std::optional<std::string_view> name = names.at(record.name);
      const std::optional<std::string_view> contents = contents_of(record);
      if (!name || !contents) return damaged(what_, "section ", sections_.size(), " or its name lies past its end");
      sections_.push_back({.name = *name, .type = record.type, .link = record.link, .contents = *contents});
    }
    return {};
  }

  [[nodiscard]] const Section* section_of_type(std::uint32_t type) const {
    for (const Section& section : sections_) {
      if (section.type == type) return &section;
    }
    return nullptr;
  }

  std::string_view bytes_;
  std::string_view what_;
  Header header_;
  std::vector<Section> sections_;
};

}  // namespace gpux::detail::binary
