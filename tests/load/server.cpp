// Stands in for `gpux serve` under ThreadSanitizer, where the whole command would take too long to build.
#include <cstdio>
#include <string>
#include <string_view>

#include <gpux/gpux.hpp>
#include <gpux/server.hpp>

int main() {
  const auto announce = [](std::string_view address) {
    std::printf("listening on %s\n", std::string(address).c_str());
    static_cast<void>(std::fflush(stdout));
  };
  gpux::serve<gpux::DefaultBackend>({.listen = "127.0.0.1:0", .on_listening = announce}).value();
}
