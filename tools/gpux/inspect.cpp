// gpux inspect: lists a module's kernels and variables, and says whether the host can run each kernel.
#include <cstddef>
#include <ostream>

#include <boost/core/demangle.hpp>

#include <gpux/host.hpp>

#include "commands.hpp"

namespace gpux::command {
namespace {

void print_source_name(std::ostream& out, const std::string& name) {
  if (name.starts_with("_Z")) out << "  C++: " << boost::core::demangle(name.c_str()) << '\n';
}

void print_kernel(std::ostream& out, const KernelInfo& kernel) {
  out << "kernel " << to_string(kernel) << '\n';
  print_source_name(out, kernel.name);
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

}  // namespace

Status inspect(const std::filesystem::path& file, std::ostream& out) {
  GPUX_TRY(const Platform<Host> platform, Platform<Host>::open());
  GPUX_TRY(const Device<Host> device, platform.device(0));
  GPUX_TRY(const Program<Host> program, device.load(Source::file(file)));

  if (program.kernels().empty()) out << "no kernels\n";
  for (const KernelInfo& kernel : program.kernels()) {
    print_kernel(out, kernel);
    const Expected<Kernel<Host>> runnable = program.kernel(kernel.name);
    out << "  host: " << (runnable ? "runs it" : "cannot run it: " + runnable.error().message()) << '\n';
  }
  for (const VariableInfo& variable : program.variables()) {
    out << "variable " << variable.name << ": " << (variable.is_constant ? "const " : "global ") << variable.type
        << ", " << detail::counted(variable.size, "byte") << '\n';
    print_source_name(out, variable.name);
  }
  return {};
}

}  // namespace gpux::command
