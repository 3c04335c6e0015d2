// The functions that the driver supplies: printf, assert, malloc and free.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/general/memory.hpp>
#include <gpux/host/ops/print.hpp>

namespace gpux::detail::host::interpreter::general {

/// None of them reads more.
using SystemArguments = std::array<Bits, 4>;

/// Gives the function's result, or sets the block's fault.
inline Bits call_system(Block& block, const Step& step, unsigned thread, SystemCall function,
                        const SystemArguments& arguments) {
  block.notify(&Observer::system_is_called, step, thread, function, arguments);
  WarpMemory memory(block, step, thread / warp_size);
  const unsigned lane = thread % warp_size;
  DeviceHeap& heap = block.launch.device().heap;
  switch (function) {
    case SystemCall::print: {
      std::string text;
      const int result = ops::print_formatted(memory, lane, arguments[0], arguments[1], text);
      block.launch.print(block.index, text);
      return static_cast<Bits>(result);
    }
    case SystemCall::allocate: return heap.allocate(arguments[0]);
    case SystemCall::allocate_aligned: return heap.allocate(arguments[0], arguments[1]);
    case SystemCall::release:
      if (arguments[0] != 0 && !heap.release(arguments[0])) {
        block.fail(FaultKind::out_of_bounds, "free of a pointer that malloc did not return, or that is already freed",
                   step, thread);
      }
      block.memory.forget_sites();
      break;
    case SystemCall::fail_assertion: {
      const auto text = [&](std::size_t i) { return ops::read_string(memory, lane, arguments[i]); };
      const std::string place = text(1) + ':' + std::to_string(extend<std::uint32_t>(arguments[2]));
      block.fail(FaultKind::assertion, "assertion `" + text(0) + "` failed at " + place + ", in " + text(3), step,
                 thread);
      break;
    }
  }
  return 0;
}

}  // namespace gpux::detail::host::interpreter::general
