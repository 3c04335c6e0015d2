// What one library offers to another, in gpux's own types.
#pragma once

#include <system_error>

#include <gpux/gpux.hpp>

namespace guest {

struct User {
  gpux::Expected<gpux::Program<>> (*load)(const gpux::Device<>&, const char* path);
  gpux::Expected<gpux::Buffer<float>> (*times_three)(gpux::Stream<>&, const gpux::Kernel<>& saxpy,
                                                     const gpux::Span<float>&);
  gpux::Expected<gpux::GraphNode> (*add_node)(gpux::Graph<>&, const gpux::GraphNodes& after);
  gpux::Expected<gpux::MemoryInfo> (*memory)(const gpux::Device<>&);
  std::error_code (*code_of)(const gpux::Error&);
  void (*take_value)(const gpux::Status&);
  void (*drop)(gpux::Buffer<float>);
};

}  // namespace guest
