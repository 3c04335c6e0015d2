// Keeps what a process prints, without ever holding it up.
#pragma once

#include <string>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <gpux/core/message.hpp>
#include <gpux/core/read_file.hpp>

namespace gpux::test {

class Printed {
 public:
  Printed() = default;
  Printed(const Printed&) = delete;
  Printed& operator=(const Printed&) = delete;
  ~Printed() { close(descriptor_); }

  void take_over(int descriptor) const {
    fcntl(descriptor_, F_SETFL, O_APPEND);
    dup2(descriptor_, descriptor);
  }

  [[nodiscard]] std::string text() const {
    return detail::read_file(detail::concat("/proc/self/fd/", descriptor_)).value();
  }

 private:
  int descriptor_ = memfd_create("printed", MFD_CLOEXEC);
};

}  // namespace gpux::test
