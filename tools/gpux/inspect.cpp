// gpux inspect: lists a module's kernels and variables, and says what each kernel takes and whether it can run.
#include <chrono>
#include <cmath>
#include <cstddef>
#include <ostream>

#include <gpux/compile.hpp>

#include "backends.hpp"
#include "commands.hpp"

namespace gpux::command {
namespace {

void print_cpp_name(std::ostream& out, const auto& declaration) {
  if (declaration.cpp_name != declaration.name) out << "  C++: " << declaration.cpp_name << '\n';
}

void print_kernel(std::ostream& out, const KernelInfo& kernel) {
  out << "kernel " << to_string(kernel) << '\n';
  print_cpp_name(out, kernel);
  for (std::size_t number = 0; const ParameterInfo& parameter : kernel.parameters) {
    out << "  parameter " << ++number << ": " << parameter.type << ' ' << parameter.name << ", "
        << detail::counted(parameter.size, "byte") << '\n';
  }
  if (const auto& block = kernel.required_block) {
    out << "  block: " << block->x << ',' << block->y << ',' << block->z << '\n';
  }
  if (const auto& block = kernel.largest_block) {
    out << "  block: at most " << block->x * block->y * block->z << " threads\n";
  }
}

template <class B>
Status print_resources(std::ostream& out, const Expected<Program<B>>& program, const std::string& name) {
  GPUX_TRY(program);
  GPUX_TRY(const Kernel<B> kernel, program->kernel(name));
  const KernelResources resources = kernel.resources();
  if (resources.registers) out << "  registers: " << *resources.registers << '\n';
  out << "  bytes: " << resources.shared_bytes << " shared, " << resources.constant_bytes << " constant, "
      << resources.local_bytes << " local\n";
  GPUX_TRY(const Dim3 block, kernel.suggested_block());
  GPUX_TRY(const Occupancy occupancy, kernel.occupancy(block));
  out << "  threads: at most " << resources.threads_per_block << "; " << block.x * block.y * block.z
      << " suggested, for an occupancy of " << std::lround(100 * occupancy.fraction) << "%\n";
  return {};
}

template <class B>
void print_build(std::ostream& out, const Build& build, const Expected<Program<B>>& program) {
  if (!build.compiler.empty()) {
    out << "compiled by " << build.compiler << "; " << (build.from_cache ? "read from the cache" : "done") << " in "
        << std::chrono::ceil<std::chrono::milliseconds>(build.time).count() << " ms\n";
  }
  out << build.log << (build.log.empty() || build.log.ends_with('\n') ? "" : "\n");
  if (build.kernels.empty()) out << "no kernels\n";
  for (const KernelInfo& info : build.kernels) {
    print_kernel(out, info);
    const Status runs = print_resources(out, program, info.name);
    out << "  " << B::name << ": " << (runs ? "runs it" : "cannot run it: " + runs.error().message()) << '\n';
  }
  for (const VariableInfo& variable : build.variables) {
    out << "variable " << variable.name << ": " << (variable.is_constant ? "const " : "global ") << variable.type
        << ", " << detail::counted(variable.size, "byte") << '\n';
    print_cpp_name(out, variable);
  }
}

template <class B>
Status inspect_on(const Platform<B>& platform, const ProgramRequest& request, std::ostream& out) {
  GPUX_TRY(const Device<B> device, platform.device(0));
  GPUX_TRY(const std::vector<Source> sources, request.sources());
  const Expected<Program<B>> program = load(device, sources, request.options);
  if (program) {
    print_build(out, program->build(), program);
    return {};
  }
  // Machine code for another device still says what it declares.
  if (program.error().code() != Errc::unsupported || sources.size() != 1) return program.error();
  const Expected<Build> build = compile(sources.front(), request.options);
  if (!build) return program.error();
  print_build(out, *build, program);
  return {};
}

}  // namespace

Status inspect(const InspectRequest& request, std::ostream& out) {
  const auto use = [&](const auto& platform) { return inspect_on(platform, request.program, out); };
  if (request.backend == "cuda") return with_cuda<void>(use);
  if (request.backend == "remote") return with_remote<void>(request.connection, use);
  GPUX_TRY(const Platform<Host> host, Platform<Host>::open());
  return use(host);
}

}  // namespace gpux::command
