// The callbacks of one CUDA stream. After a fault the driver still calls them, but no longer waits for them.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include <cuda.h>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/progress.hpp>
#include <gpux/cuda/context.hpp>

namespace gpux::detail::cuda {

class Callbacks {
 public:
  /// Not through `cuLaunchHostFunc`, which skips its function after a fault.
  Status add(const Context& context, CUstream stream, command::Callback callback) {
    auto pending = std::make_unique<Pending>(Pending{std::move(callback), context.driver().translator, counts_});
    GPUX_TRY(context.call(&Driver::stream_add_callback, stream, &run, pending.get(), 0U));
    static_cast<void>(pending.release());  // NOLINT(bugprone-unused-return-value): `run` owns it now
    ++counts_->added;
    return {};
  }

  [[nodiscard]] bool have_run() const { return counts_->finished.count() >= counts_->added; }
  void wait() const { counts_->finished.wait_for(counts_->added); }

 private:
  struct Counts {
    std::atomic<std::uint64_t> added = 0;
    Progress finished;
  };

  struct Pending {
    command::Callback callback;
    Translator translator;
    std::shared_ptr<Counts> counts;
  };

  static void run(CUstream, CUresult result, void* address) {
    const std::unique_ptr<Pending> pending(static_cast<Pending*>(address));
    pending->callback.function(pending->translator.status(result, "a stream"));
    pending->callback = {};
    pending->counts->finished.advance();
  }

  std::shared_ptr<Counts> counts_ = std::make_shared<Counts>();
};

}  // namespace gpux::detail::cuda
