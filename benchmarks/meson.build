# Each runs in the source root. Those whose libraries are missing are left out, unless benchmarks are enabled.
cli11_dep = dependency('CLI11', method: 'pkg-config', include_type: 'system', required: false)
opencl_dep = dependency('OpenCL', method: 'pkg-config', include_type: 'system', required: parts['benchmarks'])
if (cpp.has_header('CLI/CLI.hpp', dependencies: cli11_dep, required: parts['benchmarks'])
    and opencl_dep.found() and cpp.has_header('CL/opencl.hpp', dependencies: opencl_dep, required: parts['benchmarks']))
  compare_sources = files(
    'compare/checks.cpp', 'compare/compare.cpp', 'compare/compile_time.cpp', 'compare/compute_suite.cpp',
    'compare/data.cpp', 'compare/gpux_engines.cpp', 'compare/scaling.cpp', 'compare/suite.cpp',
    'compare/typical_suite.cpp',
  )
  if get_option('combine_tools')
    compare_sources = custom_target(input: compare_sources, output: 'combined-compare.cpp', command: combine)
  endif
  executable(
    'bench-compare', 'compare/main.cpp', 'compare/opencl_runtimes.cpp', compare_sources,
    dependencies: [neutral_dep, cli11_dep, opencl_dep],
    build_by_default: parts['benchmarks'].enabled(),
  )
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

executable('bench-graphs', 'graphs.cpp', dependencies: every_backend_dep, build_by_default: parts['benchmarks'].enabled())

executable('bench-memory', 'memory.cpp', dependencies: every_backend_dep, build_by_default: parts['benchmarks'].enabled())

executable('bench-load', 'load.cpp', dependencies: every_backend_dep, build_by_default: parts['benchmarks'].enabled())

if network_dep.found()
  executable(
    'bench-remote', 'remote.cpp',
    include_directories: '../tests',
    dependencies: [every_backend_dep, network_dep],
    build_by_default: parts['benchmarks'].enabled(),
  )
endif
