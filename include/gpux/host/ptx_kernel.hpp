// A kernel of the host backend, which chooses an engine for each launch.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include <gpux/host/check/kernel/watch.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/interpreter/runner.hpp>
#include <gpux/host/jit/run/warming_runner.hpp>
#include <gpux/host/kernel/plan.hpp>
#include <gpux/host/kernel/run_blocks.hpp>

namespace gpux::detail::host {

class PtxKernel final : public LoadedKernel {
 public:
  /// Moving a plan leaves its routines, which the code points into, where they are.
  PtxKernel(KernelPlan plan, interpreter::Code code) : plan_(std::move(plan)), code_(std::move(code)) {}

  [[nodiscard]] std::size_t static_shared_bytes() const override { return plan_.shared.static_bytes; }

  [[nodiscard]] Status run(const Grid& grid, std::span<const std::byte> parameters,
                           std::vector<Footprint>* footprints) const override {
    Launch launch(plan_, grid, parameters);
    const DeviceState& device = launch.device();
    if (device.is_observed() || device.machine.engine == HostEngine::interpreter) {
      interpret(launch, footprints);
      return launch.finish();
    }
    jit::Candidate& candidate = candidate_for(grid);
    const jit::Compiled* compiled = candidate.compiled();
    if (compiled == nullptr && device.machine.engine == HostEngine::jit) {
      GPUX_TRY(compiled, candidate.compile());
    }
    if (compiled != nullptr) {
      run_blocks(launch, [&] { return std::make_unique<jit::Runner>(launch, code_, *compiled); });
    } else if (candidate.is_hopeless()) {
      interpret(launch, footprints);
    } else {
      run_blocks(launch, [&] { return std::make_unique<jit::WarmingRunner>(launch, code_, candidate); });
    }
    return launch.finish();
  }

 private:
  void interpret(Launch& launch, std::vector<Footprint>* footprints) const {
    check::Watch watch(launch, code_);
    run_blocks(launch, [&] {
      auto runner = std::make_unique<interpreter::Runner>(launch, code_);
      watch.attach_to(*runner);
      return runner;
    });
    watch.finish(footprints);
  }

  jit::Candidate& candidate_for(const Grid& grid) const {
    const jit::Variant variant{grid.threads, grid.blocks[0] <= (1U << 31) / grid.threads[0]};
    const std::scoped_lock lock(mutex_);
    return candidates_.try_emplace(variant, plan_, code_, variant).first->second;
  }

  KernelPlan plan_;
  interpreter::Code code_;
  mutable std::mutex mutex_;
  mutable std::map<jit::Variant, jit::Candidate> candidates_;
};

}  // namespace gpux::detail::host
