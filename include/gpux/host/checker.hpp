// The boundary between the host backend and the checker of its commands, which is absent unless checks are on.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include <gpux/host/address_space.hpp>
#include <gpux/host/execute.hpp>
#include <gpux/host/milestone.hpp>

namespace gpux::detail::host {

/// Stands for one command from its submission on.
class CommandChecker {
 public:
  virtual ~CommandChecker() = default;

  /// Executes the command, and fails the device if it races with another.
  virtual void run(Command& command) = 0;
};

class StreamChecker {
 public:
  virtual ~StreamChecker() = default;

  [[nodiscard]] virtual std::unique_ptr<CommandChecker> submitted(const Command& command) = 0;
  virtual void range_ready(std::span<std::byte> range) = 0;
  virtual void seen_done() = 0;

  /// Foreign code is about to use device memory, in ways that the checker cannot see.
  virtual void external() = 0;
};

/// The calls are the Backend concept's hooks. Any thread may make them.
class DeviceChecker {
 public:
  virtual ~DeviceChecker() = default;

  [[nodiscard]] virtual std::unique_ptr<StreamChecker> create_stream() = 0;

  /// It takes over adding the region to the address space, and removing it.
  virtual void range_born(Region region, bool is_device_memory) = 0;
  virtual void range_dropped(std::span<std::byte> range) = 0;
  virtual void range_died(std::span<std::byte> range) = 0;

  virtual void seen_done() = 0;
  virtual void seen_done(const Milestone& milestone) = 0;
};

}  // namespace gpux::detail::host
