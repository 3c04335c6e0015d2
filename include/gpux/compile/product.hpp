// What a build is for, and what it gives.
#pragma once

#include <string>
#include <vector>

#include <gpux/core/backend/module.hpp>
#include <gpux/core/build.hpp>
#include <gpux/core/device_info.hpp>

namespace gpux::detail::compile {

struct Destination {
  /// A device without a driver is the host's.
  static Destination of(const DeviceInfo& device) {
    return {.kind = device.driver_version == Version{} ? Kind::host : Kind::gpu,
            .compute_capability = device.compute_capability,
            .driver_version = device.driver_version,
            .links = true};
  }

  enum class Kind { caller, host, gpu } kind = Kind::caller;
  Version compute_capability{7, 5};
  Version driver_version{};
  bool links = false;  ///< Whether relocatable code is linked, or left for later.
};

/// An entry of `BuildOptions::instantiate`, with the name that the compiler gave it.
struct Instance {
  std::string expression;
  std::string name;
};

/// All that a program knows of itself.
struct Declarations {
  std::string program;  ///< Its name in messages.
  Build build{};
  std::vector<Instance> instances{};
  std::vector<std::string> unreadable{};  ///< Kernels that are declared in syntax which gpux does not know.
};

struct Product {
  Declarations declarations;
  ModuleCode code;
};

}  // namespace gpux::detail::compile
