// The part of LLVM's C interface that gpux uses, which is the same in every version from 14 on.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

#include <gpux/compile/llvm_exit_gate.hpp>
#include <gpux/compile/llvm_library.hpp>
#include <gpux/core/environment.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/fork.hpp>
#include <gpux/core/message.hpp>

// Each as its name here, its name in LLVM and its type.
#define GPUX_DETAIL_LLVM_FUNCTIONS(X)                                                                        \
  X(dispose_message, LLVMDisposeMessage, void(char*))                                                        \
  X(error_message, LLVMGetErrorMessage, char*(Ref))                                                          \
  X(dispose_error_message, LLVMDisposeErrorMessage, void(char*))                                             \
  X(create_context, LLVMContextCreate, Ref())                                                                \
  X(dispose_context, LLVMContextDispose, void(Ref))                                                          \
  X(set_diagnostic_handler, LLVMContextSetDiagnosticHandler, void(Ref, void (*)(Ref, void*), void*))         \
  X(diagnostic_text, LLVMGetDiagInfoDescription, char*(Ref))                                                 \
  X(diagnostic_severity, LLVMGetDiagInfoSeverity, int(Ref))                                                  \
  X(copy_to_buffer, LLVMCreateMemoryBufferWithMemoryRangeCopy, Ref(const char*, std::size_t, const char*))   \
  X(buffer_start, LLVMGetBufferStart, const char*(Ref))                                                      \
  X(buffer_size, LLVMGetBufferSize, std::size_t(Ref))                                                        \
  X(dispose_buffer, LLVMDisposeMemoryBuffer, void(Ref))                                                      \
  X(parse, LLVMParseIRInContext, int(Ref, Ref, Ref*, char**))                                                \
  X(verify, LLVMVerifyModule, int(Ref, int, char**))                                                         \
  X(link, LLVMLinkModules2, int(Ref, Ref))                                                                   \
  X(print_module, LLVMPrintModuleToString, char*(Ref))                                                       \
  X(module_triple, LLVMGetTarget, const char*(Ref))                                                          \
  X(set_triple, LLVMSetTarget, void(Ref, const char*))                                                       \
  X(set_data_layout, LLVMSetModuleDataLayout, void(Ref, Ref))                                                \
  X(first_function, LLVMGetFirstFunction, Ref(Ref))                                                          \
  X(next_function, LLVMGetNextFunction, Ref(Ref))                                                            \
  X(is_declaration, LLVMIsDeclaration, int(Ref))                                                             \
  X(add_function_attribute, LLVMAddTargetDependentFunctionAttr, void(Ref, const char*, const char*))         \
  X(host_cpu, LLVMGetHostCPUName, char*())                                                                   \
  X(host_features, LLVMGetHostCPUFeatures, char*())                                                          \
  X(find_target, LLVMGetTargetFromTriple, int(const char*, Ref*, char**))                                    \
  X(create_machine, LLVMCreateTargetMachine, Ref(Ref, const char*, const char*, const char*, int, int, int)) \
  X(dispose_machine, LLVMDisposeTargetMachine, void(Ref))                                                    \
  X(create_data_layout, LLVMCreateTargetDataLayout, Ref(Ref))                                                \
  X(dispose_data_layout, LLVMDisposeTargetData, void(Ref))                                                   \
  X(create_pass_options, LLVMCreatePassBuilderOptions, Ref())                                                \
  X(dispose_pass_options, LLVMDisposePassBuilderOptions, void(Ref))                                          \
  X(run_passes, LLVMRunPasses, Ref(Ref, const char*, Ref, Ref))                                              \
  X(emit, LLVMTargetMachineEmitToMemoryBuffer, int(Ref, Ref, int, char**, Ref*))

namespace gpux::detail::llvm {

/// Any of LLVM's objects.
using Ref = struct Opaque*;

struct Api {
  Library library;

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define GPUX_DETAIL_DECLARE(member, name, ...) std::add_pointer_t<__VA_ARGS__> member = nullptr;
  GPUX_DETAIL_LLVM_FUNCTIONS(GPUX_DETAIL_DECLARE)
#undef GPUX_DETAIL_DECLARE

  /// Takes over a string that LLVM made. Null is empty.
  [[nodiscard]] std::string take(char* message) const {
    std::string text = message != nullptr ? message : "";
    dispose_message(message);
    return text;
  }
};

inline Expected<Api> load_api(std::string_view choice) {
  GPUX_TRY(const Library library, find_library(choice));
  Api api{library};
  const char* missing = nullptr;
  const auto find = [&]<class Pointer>(Pointer& entry, const char* name) {
    const auto found = library.file.function<void*>(name);
    entry = reinterpret_cast<Pointer>(found ? *found : nullptr);
    if (!found) missing = name;
  };
#define GPUX_DETAIL_FIND(member, name, ...) find(api.member, #name);
  GPUX_DETAIL_LLVM_FUNCTIONS(GPUX_DETAIL_FIND)
#undef GPUX_DETAIL_FIND
  if (missing != nullptr)
    return failure(Errc::not_found, library.file.path(), " lacks ", missing, "; ", how_to_install);

  // Registering a target is not safe beside other uses of LLVM, so all that may be needed is done now.
  for (const char* target : {"X86", "AArch64", "NVPTX"}) {
    for (const char* part : {"TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"}) {
      if (const auto initialize = library.file.function<void (*)()>(concat("LLVMInitialize", target, part).c_str())) {
        (*initialize)();
      }
    }
  }
  return api;
}

/// The process's libLLVM, which the first call opens as `GPUX_LLVM` says. The error tells what to install.
[[gnu::visibility("default")]] inline Expected<const Api*> load() {
  const Forks::Delay delay = Forks::delay();
  static const auto* const never_destroyed = [] {
    const auto* api = new Expected<Api>(load_api(environment("GPUX_LLVM")));
    if (*api) ExitGate::arm();
    return api;
  }();
  if (!*never_destroyed) return never_destroyed->error();
  return &never_destroyed->value();
}

}  // namespace gpux::detail::llvm

#undef GPUX_DETAIL_LLVM_FUNCTIONS
