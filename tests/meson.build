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
# Further runs of a program in `tests`, as `name: {'program': name, 'env': {...}, 'args': [...]}`.
test_variants = {}

# Every folder is entered from here, so that none is forgotten. One that holds a project of its own is a test's data.
list_folders = '''find * -mindepth 1 -name meson.build -exec grep -L '^project(' {} + | xargs dirname | LC_ALL=C sort'''
foreach folder : run_command('sh', '-c', 'cd "$MESON_SOURCE_ROOT/$MESON_SUBDIR" && ' + list_folders, check: true).stdout().split()
  subdir(folder)
endforeach

# No test touches the user's cache. The examples, and programs started by hand, share a folder.
test_caches = meson.project_build_root() / 'test-caches'
if not meson.is_subproject()
  add_test_setup('default', env: {'GPUX_CACHE_DIR': test_caches / 'shared'}, is_default: true)
endif

# Optimising a test takes longer than running it, unless the engine is compiled into it.
test_options = get_option('precompiled') ? ['optimization=0'] : []
test_main_dep = declare_dependency(
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  include_directories: '.',
  link_with: static_library(
    'test-main', 'main.cpp',
    cpp_args: [
      '-DGPUX_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
      '-DGPUX_TEST_CACHE="@0@"'.format(test_caches / 'shared'),
    ],
    dependencies: [doctest_dep, system_deps],
    override_options: ['optimization=0'],
  ),
  dependencies: doctest_dep,
)

programs = {}
runs = {}
foreach name, sources : tests
  programs += {
    name: executable(
      'test-' + name, sources,
      dependencies: [neutral_dep, test_main_dep, test_deps.get(name, [])],
      override_options: test_options,
    ),
  }
  runs += {name: {'program': name}}
endforeach

foreach name, run : runs + test_variants
  test(
    name, programs[run['program']],
    args: run.get('args', []),
    env: {'GPUX_CACHE_DIR': test_caches / name} + run.get('env', {}),
    depends: test_needs.get(run['program'], []),
    suite: ['host', run['program']],
    timeout: 600,
  )
endforeach

foreach name, sources : gpu_tests
  if cuda_dep.found()
    program = executable(
      'test-gpu-' + name, sources,
      cpp_args: '-DGPUX_BACKEND_CUDA',
      dependencies: [every_backend_dep, test_main_dep, test_deps.get(name, [])],
      override_options: test_options,
    )
    test(
      'gpu-' + name, program,
      args: '--needs-gpu',
      env: {'GPUX_CACHE_DIR': test_caches / 'gpu-' + name},
      depends: test_needs.get(name, []),
      suite: 'gpu',
      is_parallel: false,
      timeout: 600,
    )
  else
    test('gpu-' + name, find_program('sh'), args: ['-c', 'echo "built without cuda.h"; exit 77'], suite: 'gpu')
  endif
endforeach
