// The entry point of every test program. It reports all of its cases as skipped if given --needs-gpu where there is no
// GPU, or --needs-library=NAME where that library does not load. It leaves out the cases of the source files that
// follow --except, which belong to the other programs in a combined executable.
#define DOCTEST_CONFIG_IMPLEMENT
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <span>
#include <string_view>
#include <system_error>

#include <dlfcn.h>
#include <doctest/doctest.h>

namespace {

namespace fs = std::filesystem;

/// The exit status that Meson reads as "skipped".
constexpr int skipped = 77;

/// Asks the driver itself, so that a fault in gpux cannot turn failures into skips.
bool has_gpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return false;
  const auto initialize = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  const auto count_devices = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDeviceGetCount"));
  int count = 0;
  return initialize != nullptr && count_devices != nullptr && initialize(0) == 0 && count_devices(&count) == 0 &&
         count > 0;
}

bool is_unmet_need(const char* argument) {
  constexpr std::string_view library = "--needs-library=";
  const std::string_view word = argument;
  if (word.starts_with(library)) return dlopen(argument + library.size(), RTLD_LAZY) == nullptr;
  return word == "--needs-gpu" && !has_gpu();
}

/// doctest's own filter would count them as skipped.
void forget_cases_of(std::span<char*> files) {
  std::erase_if(doctest::detail::getRegisteredTests(), [&](const doctest::TestCaseData& test) {
    std::error_code absent;
    const auto holds_test = [&](const char* file) { return fs::equivalent(file, test.m_file.c_str(), absent); };
    return std::ranges::any_of(files, holds_test);
  });
}

}  // namespace

int main(int argc, char** argv) {
  // Tests name their data relative to the source root. A program moved to another machine is started there.
  std::error_code absent;
  fs::current_path(GPUX_SOURCE_ROOT, absent);
  setenv("GPUX_CACHE_DIR", GPUX_TEST_CACHE, /*replace=*/0);  // NOLINT(concurrency-mt-unsafe)

  doctest::Context context(argc, argv);
  const std::span words(argv, static_cast<std::size_t>(argc));
  forget_cases_of({std::ranges::find(words, std::string_view("--except")), words.end()});
  if (std::ranges::none_of(words, is_unmet_need)) return context.run();

  context.addFilter("test-case-exclude", "*");
  context.run();
  return skipped;
}
