// The remote backend's modules and kernels. The server is sent only code that is ready to load.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/core/backend.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/remote/client/peer.hpp>
#include <gpux/remote/client/site.hpp>

namespace gpux::detail::remote::client {

class Function {
 public:
  Function(Lease lease, KernelResources resources) : lease_(std::move(lease)), resources_(resources) {}

  [[nodiscard]] Id id() const { return lease_.id(); }
  [[nodiscard]] KernelResources resources() const { return resources_; }

  /// Remembers the answers, since each cooperative launch asks.
  [[nodiscard]] Expected<int> blocks_per_multiprocessor(int threads, std::size_t shared_bytes) const {
    const std::scoped_lock lock(known_->mutex);
    const auto found = known_->blocks.find({threads, shared_bytes});
    if (found != known_->blocks.end()) return found->second;
    GPUX_TRY(const int blocks, lease_.peer().ask(message::AskOccupancy{id(), threads, shared_bytes}));
    return known_->blocks[{threads, shared_bytes}] = blocks;
  }

  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  struct Known {
    std::mutex mutex;
    std::map<std::pair<int, std::size_t>, int> blocks;
  };

  Lease lease_;
  KernelResources resources_;
  std::unique_ptr<Known> known_ = std::make_unique<Known>();
};

/// The bytes of a launch's arguments on the wire.
inline std::size_t argument_bytes(const KernelInfo& kernel) {
  std::size_t bytes = 0;
  for (const ParameterInfo& parameter : kernel.parameters) bytes += parameter.size;
  return bytes;
}

/// `argument(i)` tells where the bytes of each lie. They are put into `room`, which has `argument_bytes`.
template <class Locate>
message::Launch launch_message(const command::Launch<Function>& launch, std::span<std::byte> room, Locate argument) {
  std::byte* next = room.data();
  for (std::size_t i = 0; i < launch.kernel->parameters.size(); ++i) {
    next = std::copy_n(static_cast<const std::byte*>(argument(i)), launch.kernel->parameters[i].size, next);
  }
  return {launch.function->id(), launch.grid, launch.block, launch.shared_bytes, launch.cooperative, room};
}

class Module {
 public:
  static Expected<Module> load(Site& site, const ModuleCode& code) {
    Lease lease(site.peer);
    GPUX_TRY(std::string log,
             site.peer->ask(message::Load{site.id, lease.id(), code.name, std::as_bytes(std::span(code.bytes)),
                                          code.is_cubin, code.optimization, code.line_info, code.max_registers}));
    return Module(std::make_unique<Loaded>(site, std::move(lease), std::move(log)));
  }

  [[nodiscard]] Expected<Function> function(const std::string& name) const {
    const auto& peer = loaded_->site.peer;
    Lease lease(peer);
    GPUX_TRY(const KernelResources resources, peer->ask(message::FindKernel{loaded_->lease.id(), lease.id(), name}));
    return Function(std::move(lease), resources);
  }

  [[nodiscard]] Expected<std::span<std::byte>> variable(const std::string& name) const {
    const std::scoped_lock lock(loaded_->mutex);
    if (const auto found = loaded_->variables.find(name); found != loaded_->variables.end()) return found->second;
    const Id id = loaded_->lease.id();
    GPUX_TRY(const message::Range found, loaded_->site.peer->ask(message::FindVariable{id, name}));
    const std::span range(pointer_to(found.address), found.bytes);
    loaded_->site.device_ranges.add(range, id);
    return loaded_->variables[name] = range;
  }

  [[nodiscard]] std::string_view log() const { return loaded_->log; }
  [[nodiscard]] static std::nullptr_t native_handle() { return nullptr; }

 private:
  struct Loaded {
    Loaded(Site& its_site, Lease its_lease, std::string its_log)
        : site(its_site), lease(std::move(its_lease)), log(std::move(its_log)) {}
    Loaded(const Loaded&) = delete;
    Loaded& operator=(const Loaded&) = delete;
    ~Loaded() {
      for (const auto& [name, range] : variables) site.device_ranges.remove(range.data(), lease.id());
    }

    Site& site;
    Lease lease;
    std::string log;
    std::mutex mutex;
    std::map<std::string, std::span<std::byte>> variables;
  };

  explicit Module(std::unique_ptr<Loaded> loaded) : loaded_(std::move(loaded)) {}

  std::unique_ptr<Loaded> loaded_;
};

}  // namespace gpux::detail::remote::client
