// Brings the two libraries together. One that it was not linked with, it opens as a plug-in.
#include <cstdio>
#include <cstdlib>

#include <dlfcn.h>

namespace guest {
struct User;
}

extern "C" [[gnu::weak, gnu::visibility("default")]] const guest::User* find_user();
extern "C" [[gnu::weak, gnu::visibility("default")]] int count_failures(const guest::User* user);

namespace {

/// Closes the library at once: gpux's threads may need its code at any time, so it must stay.
template <class Function>
Function* linked_or_opened(Function* linked, const char* path, const char* name) {
  if (linked != nullptr) return linked;
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::fprintf(stderr, "%s\n", dlerror());  // NOLINT(concurrency-mt-unsafe): there is one thread
    std::abort();
  }
  void* opened = dlsym(library, name);
  dlclose(library);
  return reinterpret_cast<Function*>(opened);
}

}  // namespace

int main() {
  const guest::User* user = linked_or_opened(find_user, "./libuser.so", "find_user")();
  return linked_or_opened(count_failures, "./libowner.so", "count_failures")(user);
}
