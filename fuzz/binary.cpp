// Gives arbitrary bytes to the readers of cubins, fatbins, host objects and C++ directives.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "../tests/cache/promises.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (!gpux::test::keeps_binary_promises(bytes) || !gpux::test::keeps_directive_promises(bytes)) std::abort();
  return 0;
}
