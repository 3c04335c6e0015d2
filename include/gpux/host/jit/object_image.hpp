// Loads an object file that LLVM made into executable memory.
//
// LLVM's own loader maps each section apart, so that only the slow, large code model is sure to reach its constants,
// and it must not be used once the process has begun to exit. An image is one mapping, and needs no library.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/round_up.hpp>
#include <gpux/host/jit/relocation.hpp>

namespace gpux::detail::host::jit {

struct Unmap {
  std::size_t bytes = 0;
  void operator()(std::byte* begin) const noexcept { munmap(begin, bytes); }
};

struct ObjectImage {
  struct Function {
    std::string name;
    void* address;
    std::size_t bytes;
  };

  std::unique_ptr<std::byte, Unmap> memory{};
  std::vector<Function> functions{};
};

/// An image holds stubs, code and constants, and then, on pages of their own, any variables.
class ObjectLoader {
 public:
  static Expected<ObjectImage> load(std::string_view object) {
    ObjectLoader loader(object);
    GPUX_TRY(loader.read_tables());
    GPUX_TRY(loader.place_sections());
    GPUX_TRY(loader.resolve_symbols());
    for (const Elf64_Shdr& section : loader.sections_) {
      if (section.sh_type == SHT_RELA) GPUX_TRY(loader.relocate(section));
    }
    GPUX_TRY(loader.seal());
    return std::move(loader.image_);
  }

 private:
  static constexpr std::size_t largest_image = std::size_t{1} << 30;

  explicit ObjectLoader(std::string_view object) : object_(object) {}

  static Error malformed() { return failure(Errc::compile_failed, "the compiled code is not a valid object file"); }

  static Error refused(int number) {
    return failure(number == ENOMEM ? Errc::out_of_memory : Errc::unsupported,
                   "the system gives no memory for compiled code: ", std::generic_category().message(number));
  }

  /// ELF's records are unnamed structs, and a vector of such crashes nvcc.
  template <class Record>
  struct Named : Record {};

  template <class T>
  [[nodiscard]] Expected<std::vector<T>> table(std::uint64_t offset, std::uint64_t bytes) const {
    if (offset > object_.size() || bytes > object_.size() - offset || bytes % sizeof(T) != 0) return malformed();
    std::vector<T> entries(bytes / sizeof(T));
    std::copy_n(object_.data() + offset, bytes, reinterpret_cast<char*>(entries.data()));
    return entries;
  }

  Status read_tables() {
    GPUX_TRY(const auto headers, table<Named<Elf64_Ehdr>>(0, sizeof(Elf64_Ehdr)));
    const Elf64_Ehdr& header = headers.front();
    machine_ = header.e_machine;
    if (!object_.starts_with(ELFMAG) || (machine_ != EM_X86_64 && machine_ != EM_AARCH64)) return malformed();
    GPUX_TRY(sections_, table<Named<Elf64_Shdr>>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
    const auto symbols = std::ranges::find(sections_, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
    if (symbols == sections_.end() || symbols->sh_link >= sections_.size()) return malformed();
    GPUX_TRY(symbols_, table<Named<Elf64_Sym>>(symbols->sh_offset, symbols->sh_size));
    GPUX_TRY(names_, table<char>(sections_[symbols->sh_link].sh_offset, sections_[symbols->sh_link].sh_size));
    names_.push_back('\0');
    return {};
  }

  /// Gives each section that is, or is not, writable its offset in `sh_addr`. Returns where they end.
  Expected<std::size_t> lay_out(bool writable, std::size_t end) {
    for (Elf64_Shdr& section : sections_) {
      if ((section.sh_flags & SHF_ALLOC) == 0 || ((section.sh_flags & SHF_WRITE) != 0) != writable) continue;
      if (section.sh_addralign > page_ || section.sh_size > largest_image) return malformed();
      section.sh_addr = round_up(end, std::max<std::size_t>(section.sh_addralign, 64));
      end = section.sh_addr + section.sh_size;
    }
    if (end > largest_image) return malformed();
    return round_up(end, page_);
  }

  Status place_sections() {
    GPUX_TRY(constant_bytes_, lay_out(false, symbols_.size() * sizeof(Stub)));
    GPUX_TRY(const std::size_t bytes, lay_out(true, constant_bytes_));
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return refused(errno);
    image_.memory = {static_cast<std::byte*>(memory), Unmap{bytes}};
    for (std::size_t index = 0; index < sections_.size(); ++index) {
      const Elf64_Shdr& section = sections_[index];
      if (!is_loaded(index) || section.sh_type == SHT_NOBITS) continue;
      GPUX_TRY(const auto bytes_in_file, table<std::byte>(section.sh_offset, section.sh_size));
      std::ranges::copy(bytes_in_file, contents(index).begin());
    }
    return {};
  }

  [[nodiscard]] bool is_loaded(std::size_t section) const {
    return section < sections_.size() && (sections_[section].sh_flags & SHF_ALLOC) != 0;
  }

  [[nodiscard]] std::span<std::byte> contents(std::size_t section) const {
    return {image_.memory.get() + sections_[section].sh_addr, sections_[section].sh_size};
  }

  [[nodiscard]] Stub& stub(std::size_t symbol) const { return reinterpret_cast<Stub*>(image_.memory.get())[symbol]; }

  static std::uint64_t number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

  /// The only functions that code may name without defining them. LLVM brings them in by itself.
  static Expected<void*> outside_function(std::string_view name) {
    if (name == "memcpy") return reinterpret_cast<void*>(&::memcpy);
    if (name == "memmove") return reinterpret_cast<void*>(&::memmove);
    if (name == "memset") return reinterpret_cast<void*>(&::memset);
    return failure(Errc::compile_failed, "the compiled code needs ", name, ", which it does not define");
  }

  Status resolve_symbols() {
    for (std::size_t index = 1; index < symbols_.size(); ++index) {
      const Elf64_Sym& symbol = symbols_[index];
      if (symbol.st_name >= names_.size()) return malformed();
      const char* name = &names_[symbol.st_name];
      void* address = nullptr;
      if (symbol.st_shndx == SHN_UNDEF) {
        GPUX_TRY(address, outside_function(name));
      } else if (is_loaded(symbol.st_shndx)) {
        if (symbol.st_value > contents(symbol.st_shndx).size()) return malformed();
        address = contents(symbol.st_shndx).data() + symbol.st_value;
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) image_.functions.push_back({name, address, symbol.st_size});
      }
      stub(index) = Stub::to(number(address), machine_);
    }
    return {};
  }

  Status relocate(const Elf64_Shdr& section) {
    if (!is_loaded(section.sh_info)) return {};
    const std::span<std::byte> bytes = contents(section.sh_info);
    GPUX_TRY(const auto entries, table<Named<Elf64_Rela>>(section.sh_offset, section.sh_size));
    for (const Elf64_Rela& entry : entries) {
      const std::size_t symbol = ELF64_R_SYM(entry.r_info);
      const auto type = static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info));
      if (symbol >= symbols_.size() || entry.r_offset > bytes.size()) return malformed();
      const Stub& near = stub(symbol);
      const Relocation relocation{
          .place = bytes.subspan(entry.r_offset),
          .symbol = symbols_[symbol].st_shndx == SHN_UNDEF ? number(&near.jump) : near.address,
          .slot = number(&near.address),
          .addend = static_cast<std::uint64_t>(entry.r_addend),
      };
      if (!relocation.apply(machine_, type)) {
        return failure(Errc::compile_failed, "the compiled code has a relocation, of type ", type,
                       ", that gpux cannot apply");
      }
    }
    return {};
  }

  [[nodiscard]] Status seal() const {
    auto* begin = reinterpret_cast<char*>(image_.memory.get());
    if (mprotect(begin, constant_bytes_, PROT_READ | PROT_EXEC) != 0) return refused(errno);
    __builtin___clear_cache(begin, begin + constant_bytes_);
    return {};
  }

  std::string_view object_;
  std::size_t page_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::uint16_t machine_ = EM_NONE;
  std::vector<Named<Elf64_Shdr>> sections_;
  std::vector<Named<Elf64_Sym>> symbols_;
  std::vector<char> names_;
  std::size_t constant_bytes_ = 0;
  ObjectImage image_;
};

}  // namespace gpux::detail::host::jit
