// Takes a module of LLVM IR to assembly or to an object file, through a libLLVM that is opened at run time.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/compile/llvm_api.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::llvm {

/// What code is made for, in LLVM's words.
struct Processor {
  std::string triple;
  std::string cpu;
  std::string features{};  ///< Such as "+avx2,-avx512f".
};

enum class Output { assembly, object };

/// One compilation. It belongs to the thread that made it, and any number can run at once.
class Module {
 public:
  /// `source` is text or bitcode, and `name` stands for it in messages.
  static Expected<Module> parse(std::string_view source, const std::string& name) {
    GPUX_TRY(const Api* api, load());
    GPUX_TRY(ExitGate::Pass pass, ExitGate::enter());
    Module module(*api, std::move(pass));
    GPUX_TRY(module.module_, module.read(source, name));
    return module;
  }

  /// For what this class leaves out: `api().library.file` finds any other function.
  [[nodiscard]] const Api& api() const { return *api_; }
  [[nodiscard]] Ref native_handle() const { return module_; }

  [[nodiscard]] std::string triple() const { return api_->module_triple(module_); }
  [[nodiscard]] std::string text() const { return api_->take(api_->print_module(module_)); }

  /// Adds the contents of another module.
  Status link(std::string_view source, const std::string& name) {
    GPUX_TRY(Ref other, read(source, name));
    const bool has_failed = api_->link(module_, other) != 0;
    return outcome(has_failed, "");
  }

  /// Comes before `run_passes` and `emit`. The code is position-independent.
  Status set_processor(const Processor& processor) {
    constexpr int default_optimization = 2;
    constexpr int position_independent = 2;
    constexpr int default_code_model = 0;
    Ref target = nullptr;
    char* message = nullptr;
    if (api_->find_target(processor.triple.c_str(), &target, &message) != 0) {
      return failure(Errc::unsupported, api_->library.file.path(), ": ", api_->take(message));
    }
    machine_.reset(api_->create_machine(target, processor.triple.c_str(), processor.cpu.c_str(),
                                        processor.features.c_str(), default_optimization, position_independent,
                                        default_code_model));
    if (!machine_) return failure(Errc::unsupported, "LLVM cannot make code for ", processor.triple);
    api_->set_triple(module_, processor.triple.c_str());
    const Owner layout(api_->create_data_layout(machine_.get()), api_->dispose_data_layout);
    api_->set_data_layout(module_, layout.get());
    return {};
  }

  /// Of every function that is defined here.
  void set_attribute(const char* key, const char* value) {
    for (Ref function = api_->first_function(module_); function != nullptr; function = api_->next_function(function)) {
      if (api_->is_declaration(function) == 0) api_->add_function_attribute(function, key, value);
    }
  }

  /// `passes` is as for `opt -passes=`, or empty.
  Status run_passes(const std::string& passes) {
    if (passes.empty()) return {};
    const Owner options(api_->create_pass_options(), api_->dispose_pass_options);
    Ref error = api_->run_passes(module_, passes.c_str(), machine_.get(), options.get());
    if (error == nullptr) return outcome(false, "");
    const std::unique_ptr<char, void (*)(char*)> message(api_->error_message(error), api_->dispose_error_message);
    return outcome(true, message.get());
  }

  Expected<std::string> emit(Output output) {
    Ref made = nullptr;
    char* message = nullptr;
    const bool has_failed = api_->emit(machine_.get(), module_, static_cast<int>(output), &message, &made) != 0;
    const Owner buffer(made, api_->dispose_buffer);
    // LLVM makes many of its static objects on first use.
    static std::once_flag first_use;
    std::call_once(first_use, ExitGate::arm);
    GPUX_TRY(outcome(has_failed, api_->take(message)));
    return std::string(api_->buffer_start(made), api_->buffer_size(made));
  }

 private:
  using Owner = std::unique_ptr<Opaque, void (*)(Ref)>;

  struct Diagnostics {
    const Api* api;
    std::string errors{};
  };

  Module(const Api& api, ExitGate::Pass pass)
      : api_(&api),
        pass_(std::move(pass)),
        diagnostics_(std::make_unique<Diagnostics>(Diagnostics{&api})),
        machine_(nullptr, api.dispose_machine),
        context_(api.create_context(), api.dispose_context) {
    api.set_diagnostic_handler(context_.get(), note, diagnostics_.get());
  }

  /// Left to itself, LLVM would print an error and end the process.
  static void note(Ref diagnostic, void* into) {
    constexpr int error = 0;
    auto& [api, errors] = *static_cast<Diagnostics*>(into);
    if (api->diagnostic_severity(diagnostic) == error) errors += api->take(api->diagnostic_text(diagnostic)) + '\n';
  }

  [[nodiscard]] Status outcome(bool has_failed, std::string_view message) const {
    if (!has_failed && diagnostics_->errors.empty()) return {};
    std::string text = concat(diagnostics_->errors, message);
    text.erase(text.find_last_not_of('\n') + 1);
    return failure(Errc::compile_failed, "LLVM ", api_->library.version, ": ", text);
  }

  Expected<Ref> read(std::string_view source, const std::string& name) {
    constexpr int return_status = 2;
    Ref module = nullptr;
    char* message = nullptr;
    Ref buffer = api_->copy_to_buffer(source.data(), source.size(), name.c_str());  // The parser takes it over.
    const bool has_failed = api_->parse(context_.get(), buffer, &module, &message) != 0 ||
                            api_->verify(module, return_status, &message) != 0;
    GPUX_TRY(outcome(has_failed, api_->take(message)));
    return module;
  }

  const Api* api_;
  ExitGate::Pass pass_;
  std::unique_ptr<Diagnostics> diagnostics_;
  Owner machine_;
  Owner context_;
  Ref module_ = nullptr;  // The context owns it.
};

}  // namespace gpux::detail::llvm
