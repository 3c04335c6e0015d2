// Gives arbitrary bytes to normalize, scan_signatures and parse, and checks what they promise.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>

#include "../tests/ptx/promises.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string broken = gpux::test::PromiseChecker::broken_promise({reinterpret_cast<const char*>(data), size});
  if (broken.empty()) return 0;
  std::cerr << "broken promise: " << broken << '\n';
  std::abort();
}
