// Objects of which a process must have just one, however many of its libraries hold a copy of gpux.
//
// Visibility cannot promise that: a program exports nothing to its plug-ins, nor one plug-in to another. So each copy
// reserves a pointer and marks it with an ELF note, and all use the first that the loader lists.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

#include <dlfcn.h>
#include <link.h>

namespace gpux::detail {

/// Other versions of gpux read these too: a change to the layout needs another type of note.
struct ProcessWideEntry {
  const char* name;
  std::size_t bytes;
  void* object;
  const ProcessWideEntry* next;
};

using ProcessWideList = std::atomic<const ProcessWideEntry*>;

/// The list that a library's or a program's note leads to, if it has one.
inline ProcessWideList* list_marked_in(const dl_phdr_info& module) {
  // The sizes of a note's name and of its contents, its type, and its name.
  constexpr std::string_view heading("\5\0\0\0\4\0\0\0\1\0\0\0gpux\0\0\0\0", 20);
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    char* notes = reinterpret_cast<char*>(module.dlpi_addr + segment.p_vaddr);  // NOLINT(performance-no-int-to-ptr)
    const std::size_t start = std::string_view(notes, segment.p_memsz).find(heading);
    if (start == std::string_view::npos) continue;
    char* contents = notes + start + heading.size();
    std::int32_t distance = 0;
    std::memcpy(&distance, contents, sizeof distance);
    return reinterpret_cast<ProcessWideList*>(contents + distance);
  }
  return nullptr;
}

[[gnu::noinline]] inline ProcessWideList& process_wide_list() {
  asm(R"(
    .pushsection .bss.gpux, "aw", %nobits
    .balign 8
    7: .zero 8
    .popsection
    .pushsection .note.gpux, "a", %note
    .balign 4
    .long 5, 4, 1
    .asciz "gpux"
    .balign 4
    .long 7b - .
    .popsection
  )");
  static constinit std::atomic<ProcessWideList*> known = nullptr;
  if (known != nullptr) return *known;
  static constinit ProcessWideList if_notes_were_discarded;
  ProcessWideList* list = &if_notes_were_discarded;
  const auto visit = [](dl_phdr_info* module, std::size_t, void* result) {
    ProcessWideList* marked = list_marked_in(*module);
    if (marked != nullptr) *static_cast<ProcessWideList**>(result) = marked;
    return marked != nullptr ? 1 : 0;
  };
  dl_iterate_phdr(visit, static_cast<void*>(&list));
  known = list;
  return *list;
}

/// The first object that was offered under this name and size, which may be this one.
inline void* first_offered(const char* name, std::size_t bytes, void* object) {
  ProcessWideList& list = process_wide_list();
  auto offer = std::make_unique<ProcessWideEntry>(ProcessWideEntry{name, bytes, object, list.load()});
  do {
    for (const ProcessWideEntry* entry = offer->next; entry != nullptr; entry = entry->next) {
      if (entry->bytes == bytes && std::strcmp(entry->name, name) == 0) return entry->object;
    }
  } while (!list.compare_exchange_weak(offer->next, offer.get()));
  return offer.release()->object;
}

/// Leads to the process's `T` of a name, which is made on first use and never destroyed. Declare it `static constinit`:
/// it then has no guard that a fork could leave locked.
template <class T>
class ProcessWide {
 public:
  explicit constexpr ProcessWide(const char* name) : name_(name) {}

  [[nodiscard]] T& get() noexcept {
    T* object = found_.load(std::memory_order_acquire);
    return object != nullptr ? *object : find();
  }

 private:
  [[gnu::cold, gnu::noinline]] T& find() {
    auto own = std::make_unique<T>();
    T* first = static_cast<T*>(first_offered(name_, sizeof(T), own.get()));
    found_ = first == own.get() ? own.release() : first;
    return *first;
  }

  const char* name_;
  std::atomic<T*> found_ = nullptr;
};

/// Makes `dlclose` leave the library at this address where it is. The program itself has no name, and stays anyway.
inline bool keep_loaded(const void* address) noexcept {
  Dl_info symbol{};
  void* found = nullptr;
  if (dladdr1(address, &symbol, &found, RTLD_DL_LINKMAP) == 0) return false;
  const char* name = static_cast<const link_map*>(found)->l_name;
  return *name == '\0' || dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr;
}

/// Each library has its own. Those objects, gpux's threads and its deferred releases may all need that library's code.
[[gnu::visibility("hidden")]] inline const bool is_kept_loaded = keep_loaded(&is_kept_loaded);

}  // namespace gpux::detail
