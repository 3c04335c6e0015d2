# Each runs in the source root. Those whose libraries are missing are left out, unless benchmarks are enabled.
cli11_dep = dependency('CLI11', method: 'pkg-config', include_type: 'system', required: false)
opencl_dep = dependency('OpenCL', method: 'pkg-config', include_type: 'system', required: parts['benchmarks'])
if cpp.has_header('CLI/CLI.hpp', dependencies: cli11_dep, required: parts['benchmarks'])
  is_wanted = parts['benchmarks'].enabled()
  suite_library = static_library(
    'bench-suite', ['compare/data.cpp', 'compare/gpux_engines.cpp', 'compare/suite.cpp'],
    dependencies: neutral_dep,
    build_by_default: false,
  )
  suite_dep = declare_dependency(link_with: suite_library, dependencies: [neutral_dep, cli11_dep])
  executable('bench-checks', 'compare/check_cost.cpp', dependencies: suite_dep, build_by_default: is_wanted)
  if opencl_dep.found() and cpp.has_header('CL/opencl.hpp', dependencies: opencl_dep, required: parts['benchmarks'])
    executable(
      'bench-compare', ['compare/main.cpp', 'compare/opencl_runtimes.cpp'],
      dependencies: [suite_dep, opencl_dep],
      build_by_default: is_wanted,
    )
  endif
endif

benchmark_dep = dependency('benchmark', method: 'pkg-config', include_type: 'system', required: parts['benchmarks'])
foreach name : benchmark_dep.found() ? ['launch', 'parse'] : []
  executable(
    'bench-' + name, name + '.cpp',
    dependencies: [every_backend_dep, benchmark_dep],
    build_by_default: parts['benchmarks'].enabled(),
  )
endforeach

if cuda_dep.found()
  executable('bench-transfers', 'transfers.cpp', dependencies: every_backend_dep, build_by_default: parts['benchmarks'].enabled())
endif
