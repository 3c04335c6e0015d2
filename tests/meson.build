doctest_dep = dependency('doctest', method: 'pkg-config', include_type: 'system', required: false)
if not cpp.has_header('doctest/doctest.h', dependencies: doctest_dep, required: parts['tests'])
  subdir_done()
endif

# Each folder adds programs, as `name: files(...)`. Those in `gpu_tests` are built with CUDA as the default backend.
tests = {}
gpu_tests = {}
# What a program of either kind needs besides gpux, as `name: dependency`.
test_deps = {}
# What it runs, as `name: executable`.
test_needs = {}

foreach folder : ['core', 'ptx', 'memory', 'cuda', 'host/ops', 'host/interpreter', 'host/check', 'api', 'conformance', 'tools']
  subdir(folder)
endforeach

# Optimising a test takes longer than running it, unless the engine is compiled into it.
test_options = get_option('precompiled') ? ['optimization=0'] : []
test_main_dep = declare_dependency(
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  include_directories: '.',
  link_with: static_library(
    'test-main', 'main.cpp',
    cpp_args: '-DGPUX_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    dependencies: [doctest_dep, system_deps],
    override_options: ['optimization=0'],
  ),
  dependencies: doctest_dep,
)

foreach name, sources : tests
  program = executable(
    'test-' + name, sources,
    dependencies: [neutral_dep, test_main_dep, test_deps.get(name, [])],
    override_options: test_options,
  )
  test(name, program, depends: test_needs.get(name, []), suite: 'host', timeout: 600)
endforeach

foreach name, sources : gpu_tests
  if cuda_dep.found()
    program = executable(
      'test-gpu-' + name, sources,
      cpp_args: '-DGPUX_BACKEND_CUDA',
      dependencies: [every_backend_dep, test_main_dep, test_deps.get(name, [])],
      override_options: test_options,
    )
    test('gpu-' + name, program, args: '--needs-gpu', suite: 'gpu', is_parallel: false, timeout: 600)
  else
    test('gpu-' + name, find_program('sh'), args: ['-c', 'echo "built without cuda.h"; exit 77'], suite: 'gpu')
  endif
endforeach
