// The gpux contenders.
#include <map>

#include <gpux/host.hpp>
#include <gpux/host/jit/target.hpp>

#include "contender.hpp"

namespace gpux::bench {
namespace {

Dim3 to_dim3(const std::array<std::size_t, 3>& extents) { return {extents[0], extents[1], extents[2]}; }

class HostTrial final : public Trial {
 public:
  HostTrial(const Device<Host>& device, const Workload& workload, std::span<const Bytes> inputs)
      : stream_(device.create_stream().value()),
        kernel_(device.load(Source::file(workload.source(".ptx"))).value().kernel(workload.name).value()),
        shape_{.grid = to_dim3(workload.grid), .block = to_dim3(workload.block)} {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (std::holds_alternative<Array>(workload.parameters[i])) {
        arguments_.emplace_back(arrays_[i] = stream_.upload(inputs[i]).value());
      } else {
        arguments_.push_back(Argument::bytes(inputs[i]));
      }
    }
    stream_.sync().value();
  }

  void write(std::size_t parameter, const Bytes& bytes) override {
    stream_.copy(bytes, arrays_.at(parameter)).value();
    stream_.sync().value();
  }

  void launch(unsigned times) override {
    for (unsigned i = 0; i < times; ++i) stream_.launch(kernel_, shape_, arguments_).value();
    stream_.sync().value();
  }

  Bytes read(std::size_t parameter) override { return stream_.download(arrays_.at(parameter)).value(); }

 private:
  Stream<Host> stream_;
  Kernel<Host> kernel_;
  Launch shape_;
  std::map<std::size_t, Buffer<std::byte, Host>> arrays_;
  std::vector<Argument> arguments_;
};

Contender open(std::string_view name, std::string version, const Host::Options& options) {
  const Device<Host> device = Platform<Host>::open(options).value().device(0).value();
  return {std::string(name), std::move(version), false,
          [device](const Workload& workload, std::span<const Bytes> inputs) {
            return std::make_unique<HostTrial>(device, workload, inputs);
          }};
}

}  // namespace

Contender gpux_engine(HostEngine engine, int threads) {
  std::string version;
  if (engine == HostEngine::jit) {
    const auto target = detail::host::jit::host_target().value();
    version = detail::concat("with LLVM ", target.llvm_version, " for ", target.processor.cpu);
  }
  return open(to_string(engine), version, {.threads = threads, .engine = engine, .check = false});
}

Contender gpux_checkers(int threads) { return open("checked", "", {.threads = threads, .check = true}); }

}  // namespace gpux::bench
