// Compiles LLVM IR for this processor, and owns the code.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/compile/cache/cache.hpp>
#include <gpux/compile/llvm.hpp>
#include <gpux/core/default_float_mode.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/host/jit/dump.hpp>
#include <gpux/host/jit/object_image.hpp>
#include <gpux/host/jit/target.hpp>

namespace gpux::detail::host::jit {

/// Any number of threads may compile at once. No exception may pass through the code.
class MachineCode {
 public:
  /// `ir` has typed pointers, and no triple, data layout or target attributes. It may call `memcpy`, `memmove` and
  /// `memset`, and nothing else by name. A product and a sum are fused only where it says so. `passes` is as for
  /// `opt -passes=`, or empty. The result is cached.
  static Expected<MachineCode> compile(std::string_view ir, std::string_view passes) {
    if (std::optional<MachineCode> known = cached(ir, passes)) return std::move(*known);
    return compile_anew(ir, passes);
  }

  /// For a caller that has asked the cache.
  static Expected<MachineCode> compile_anew(std::string_view ir, std::string_view passes) {
    GPUX_TRY(const Target target, host_target());
    const Dump dump;
    GPUX_TRY(const std::string object, make_object(ir, passes, target, dump));
    GPUX_TRY(ObjectImage image, ObjectLoader::load(object));
    GPUX_TRY(dump.announce(image));
    cache::Cache::shared()->put(key_of(ir, passes, target), object);
    return MachineCode(std::move(image));
  }

  /// What `compile` would give, if that needs no compiling. This too opens libLLVM.
  static std::optional<MachineCode> cached(std::string_view ir, std::string_view passes) {
    const Expected<Target> target = host_target();
    if (!target || Dump::is_wanted()) return std::nullopt;
    const std::optional<std::string> object = cache::Cache::shared()->get(key_of(ir, passes, *target));
    if (!object) return std::nullopt;
    Expected<ObjectImage> image = ObjectLoader::load(*object);
    if (!image) return std::nullopt;
    return MachineCode(std::move(*image));
  }

  /// Valid for as long as this object, or one that it is moved to, lives.
  [[nodiscard]] Expected<void*> function(const char* name) const {
    for (const ObjectImage::Function& function : image_.functions) {
      if (function.name == name) return function.address;
    }
    return failure(Errc::not_found, "the compiled code has no function ", name);
  }

 private:
  explicit MachineCode(ObjectImage image) : image_(std::move(image)) {}

  static cache::Key key_of(std::string_view ir, std::string_view passes, const Target& target) {
    cache::Key key("host object 2");
    key.add_file_identity(target.llvm_path).add(target.llvm_version);
    key.add(target.processor.triple).add(target.processor.cpu).add(target.processor.features);
    return key.add(passes).add(ir);
  }

  static Expected<std::string> make_object(std::string_view ir, std::string_view passes, const Target& target,
                                           const Dump& dump) {
    const DefaultFloatMode mode;  // LLVM folds some constants with the processor's own arithmetic.
    GPUX_TRY(dump.write(".ll", ir));
    GPUX_TRY(llvm::Module module, llvm::Module::parse(ir, "kernel"));
    GPUX_TRY(module.set_processor(target.processor));
    // Intel's processors are otherwise tuned for half their width.
    if (target.has_avx512) module.set_attribute("prefer-vector-width", "512");
    // Tuned for Zen, LLVM schedules the code a second time, which takes up to a quarter of its time and gains nothing.
    if (target.processor.cpu.starts_with("znver")) module.set_attribute("tune-cpu", "x86-64-v3");
    // A large frame then cannot step over the stack's guard page. Before 16, a probe could spoil the flags register.
    if (target.llvm_version >= 16) module.set_attribute("probe-stack", "inline-asm");
    GPUX_TRY(module.run_passes(std::string(passes)));
    if (Dump::is_wanted()) GPUX_TRY(dump.write(".opt.ll", module.text()));
    GPUX_TRY(std::string object, module.emit(llvm::Output::object));
    GPUX_TRY(dump.write(".o", object));
    return object;
  }

  ObjectImage image_;
};

}  // namespace gpux::detail::host::jit
