// The processor that compiled kernels run on, as libLLVM sees it.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <gpux/compile/llvm.hpp>
#include <gpux/core/environment.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::host::jit {

struct Target {
  unsigned llvm_version = 0;
  unsigned vector_bits = 128;  ///< Of the widest register that has integer operations too.
  bool is_x86 = false;         ///< Otherwise AArch64.
  bool has_fma = false;
  bool has_f16c = false;  ///< Conversions between half and single precision, which every AArch64 has.
  bool has_sse41 = false;
  bool has_avx2 = false;
  bool has_avx512 = false;  ///< F, VL, BW and DQ.
  llvm::Processor processor{};
  std::string llvm_path{};
};

/// `features` is a list such as "+avx2,-avx512f".
inline bool has_feature(std::string_view features, std::string_view name) {
  return concat(',', features, ',').find(concat(",+", name, ',')) != std::string::npos;
}

inline Target x86_target(std::string cpu, std::string features) {
  const auto has = [&](std::string_view name) { return has_feature(features, name); };
  Target target{
      .is_x86 = true,
      .has_fma = has("fma"),
      .has_f16c = has("f16c"),
      .has_sse41 = has("sse4.1"),
      .has_avx2 = has("avx2"),
      .has_avx512 = has("avx512f") && has("avx512vl") && has("avx512bw") && has("avx512dq"),
  };
  if (target.has_avx2) target.vector_bits = 256;
  if (target.has_avx512) target.vector_bits = 512;
  target.processor = {"x86_64-unknown-linux-gnu", std::move(cpu), std::move(features)};
  return target;
}

/// Leaves out what `host` has beyond `level`, which is as `GPUX_JIT_CPU`. That tests the code for older processors.
inline Expected<Target> limited_to(std::string_view level, const Target& host) {
  if (level.empty()) return host;
  if (host.is_x86 && level == "x86-64") return x86_target("x86-64", "");
  if (host.has_sse41 && level == "x86-64-v2") return x86_target("x86-64-v2", "+sse4.1");
  if (host.has_avx2 && level == "x86-64-v3") {
    return x86_target("x86-64-v3", "+sse4.1,+avx2,+fma,+f16c");
  }
  return failure(Errc::invalid_argument, "GPUX_JIT_CPU is '", level,
                 "', but must be one of x86-64, x86-64-v2 and x86-64-v3 that this processor can run");
}

inline Expected<Target> this_processor([[maybe_unused]] std::string cpu, [[maybe_unused]] std::string features) {
#if defined(__x86_64__) && defined(__LP64__)
  if (cpu == "generic") cpu = "x86-64";  // A processor that is newer than the library. Its features are still known.
  return x86_target(std::move(cpu), std::move(features));
#elif defined(__AARCH64EL__) && defined(__LP64__)
  // Inline atomics, since the others call a runtime library.
  features = concat(features, features.empty() ? "" : ",", "-outline-atomics");
  return Target{.has_fma = true,
                .has_f16c = true,
                .processor = {"aarch64-unknown-linux-gnu", std::move(cpu), std::move(features)}};
#else
  return failure(Errc::unsupported, "kernels are compiled only for x86-64 and AArch64");
#endif
}

inline Expected<Target> detect_target() {
  GPUX_TRY(const llvm::Api* api, llvm::load());
  GPUX_TRY(const auto pass, llvm::ExitGate::enter());
  GPUX_TRY(const Target whole, this_processor(api->take(api->host_cpu()), api->take(api->host_features())));
  GPUX_TRY(Target target, limited_to(environment("GPUX_JIT_CPU"), whole));
  target.llvm_version = api->library.version;
  target.llvm_path = api->library.file.path();
  return target;
}

/// Opens libLLVM, unless that is done. Without one, the error tells what to install.
inline Expected<Target> host_target() {
  const Forks::Delay delay = Forks::delay();
  static const auto* const never_destroyed = new Expected<Target>(detect_target());
  return *never_destroyed;
}

}  // namespace gpux::detail::host::jit
