// A kernel of the host backend, which runs its launches through the interpreter.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <gpux/host/check/kernel/watch.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/interpreter/runner.hpp>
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
    check::Watch watch(launch, code_);
    run_blocks(launch, [&] {
      auto runner = std::make_unique<interpreter::Runner>(launch, code_);
      watch.attach_to(*runner);
      return runner;
    });
    watch.finish(footprints);
    return launch.finish();
  }

 private:
  KernelPlan plan_;
  interpreter::Code code_;
};

}  // namespace gpux::detail::host
