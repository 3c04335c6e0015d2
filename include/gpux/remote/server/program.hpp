// A client's modules and kernels. The server reads their declarations itself, and checks launches against those.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/binary/kind.hpp>
#include <gpux/compile/compiler.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/source.hpp>
#include <gpux/remote/server/device.hpp>
#include <gpux/runtime/launch_shape.hpp>
#include <gpux/runtime/launcher.hpp>
#include <gpux/runtime/program_state.hpp>

namespace gpux::detail::remote::server {

/// Only as PTX or a cubin, so that no compiler runs, and no file is read.
inline Expected<compile::Product> product_of(const message::Load& load, const DeviceInfo& device) {
  const std::string_view code(reinterpret_cast<const char*>(load.code.data()), load.code.size());
  if (load.is_cubin && binary::kind_of(code) != binary::Kind::cubin) {
    return failure(Errc::compile_failed, load.name, " is not a cubin");
  }
  const Source source = load.is_cubin ? Source::bytes(code, load.name) : Source::ptx(code, load.name);
  const BuildOptions options{.optimization = load.optimization,
                             .line_info = load.line_info,
                             .max_registers = load.max_registers,
                             .cache = false};
  return compile::build({&source, 1}, options, compile::Destination::of(device));
}

inline std::size_t variable_bytes(const Build& build) {
  std::size_t bytes = 0;
  for (const VariableInfo& variable : build.variables) {
    bytes = std::min(bytes + std::min(variable.size, largest_allocation), largest_allocation);
  }
  return bytes;
}

template <class B>
class Module {
 public:
  static constexpr std::string_view noun = "module";

  struct Shares {
    Allowance::Share code;
    Allowance::Share variables;
  };

  static Expected<std::shared_ptr<Module>> load(Device<B>& device, const message::Load& request) {
    constexpr std::size_t least_charge = std::size_t{16} << 10U;
    Allowances& allowances = device.common.allowances;
    Shares shares;
    GPUX_TRY(shares.code, allowances.code.take(request.code.size() + request.name.size() + least_charge));
    GPUX_TRY(compile::Product product, product_of(request, device.state->info));
    const std::size_t bytes = variable_bytes(product.declarations.build);
    GPUX_TRY(shares.variables, device.with_room([&] { return allowances.memory.take(bytes); }));
    GPUX_TRY(auto module, device.with_room([&] { return device.state->backend.load(product.code); }));
    auto program = std::make_unique<ProgramState<B>>(device.state, std::move(product.declarations), std::move(module));
    return std::make_shared<Module>(device, std::move(shares), std::move(program));
  }

  Module(Device<B>& device, Shares shares, std::unique_ptr<ProgramState<B>> program)
      : device_(device), shares_(std::move(shares)), program_(std::move(program)) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  ~Module() {
    for (const message::Range& range : variables_) device_.ledger.variables.remove(range);
    ++device_.ledger.epoch;
    const std::size_t bytes = variable_bytes(program_->build());
    program_.reset();
    device_.state->reaper.release_after_work([dropped = std::move(shares_)] {}, bytes);
  }

  [[nodiscard]] Device<B>& device() const { return device_; }
  [[nodiscard]] std::string log() const { return std::string(program_->module().log()); }

  Expected<const KernelState<B>*> kernel(const std::string& name) {
    GPUX_TRY(check_declared(program_->build().kernels, name));
    return program_->kernel(name);
  }

  Expected<message::Range> variable(const std::string& name) {
    GPUX_TRY(check_declared(program_->build().variables, name));
    GPUX_TRY(const std::span<std::byte> bytes, program_->module().variable(name));
    const message::Range range = range_of(bytes);
    if (is_sane(range) && !device_.ledger.variables.overlaps(range)) {
      device_.ledger.variables.add({variables_.emplace_back(range)});
    }
    return range;
  }

 private:
  /// By its very name: the client has done the searching.
  template <class Info>
  static Status check_declared(const std::vector<Info>& all, const std::string& name) {
    if (std::ranges::find(all, name, &Info::name) != all.end()) return {};
    return failure(Errc::not_found, "the module does not declare ", name);
  }

  Device<B>& device_;
  Shares shares_;
  std::unique_ptr<ProgramState<B>> program_;
  std::vector<message::Range> variables_;
};

template <class B>
struct Kernel {
  static constexpr std::string_view noun = "kernel";

  [[nodiscard]] Device<B>& device() const { return module->device(); }
  [[nodiscard]] std::size_t parameter_count() const { return state->info->parameters.size(); }

  /// `addresses` has `parameter_count`, and is made to point into the message. The grid may be empty.
  [[nodiscard]] Expected<command::Launch<raw::Function<B>>> checked(const message::Launch& launch,
                                                                    std::span<const void*> addresses) const {
    const auto& [x, y, z] = launch.grid;
    const Launch shape{
        {x, y, z}, {launch.block[0], launch.block[1], launch.block[2]}, launch.shared_bytes, launch.cooperative};
    if (const Status valid = check_shape(*state, shape); !valid) return refused_launch(valid.error(), *state->info);
    Bytes rest = launch.arguments;
    std::size_t placed = 0;
    for (const ParameterInfo& parameter : state->info->parameters) {
      if (parameter.size > rest.size()) break;
      addresses[placed++] = std::exchange(rest, rest.subspan(parameter.size)).data();
    }
    if (placed == addresses.size() && rest.empty()) return launch_command(*state, shape, addresses);
    return refused_launch(failure(Errc::argument_mismatch, launch.arguments.size(), " bytes are not its arguments"),
                          *state->info);
  }

  [[nodiscard]] Expected<int> occupancy(int threads, std::size_t shared_bytes) const {
    const Limits& limits = state->device->info.limits;
    if (threads < 1 || threads > limits.threads_per_block || shared_bytes > limits.shared_bytes_per_block) {
      return failure(Errc::invalid_argument, "no block has ", threads, " threads and ", shared_bytes, " shared bytes");
    }
    return state->function.blocks_per_multiprocessor(threads, shared_bytes);
  }

  std::shared_ptr<Module<B>> module;
  const KernelState<B>* state;
};

}  // namespace gpux::detail::remote::server
