doctest_dep = dependency('doctest', method: 'pkg-config', include_type: 'system', required: false)
if not cpp.has_header('doctest/doctest.h', dependencies: doctest_dep, required: parts['tests'])
  subdir_done()
endif

# Each folder adds programs, as `name: files(...)`. Those in `gpu_tests` are built with CUDA as the default backend.
# Those in `remote_tests` are built with Remote, and run against a fresh host server, and a CUDA one if there is a GPU.
tests = {}
gpu_tests = {}
remote_tests = {}
# What a program of any kind needs besides gpux, as `name: dependency`.
test_deps = {}
# What it runs, as `name: executable`.
test_needs = {}
# Further runs of a program in `tests`, as `name: {'program': name, 'env': {...}, 'args': [...]}`. One with
# `'is_long': true` spends its time in libLLVM, and is left out of the sanitizers' and the flags' builds.
test_variants = {}
# The same for `remote_tests`, against a host server alone, which has the `env` too.
remote_variants = {}

# Every folder is entered from here, so that none is forgotten. One that holds a project of its own is a test's data.
list_folders = '''find * -mindepth 1 -name meson.build -exec grep -L '^project(' {} + | xargs dirname | LC_ALL=C sort'''
foreach folder : run_command('sh', '-c', 'cd "$MESON_SOURCE_ROOT/$MESON_SUBDIR" && ' + list_folders, check: true).stdout().split()
  subdir(folder)
endforeach

# ThreadSanitizer gets only the files in which threads meet, and a small server.
if get_option('b_sanitize') == 'thread'
  meeting = files(
    'api/lifetimes.cpp', 'api/streams.cpp', 'cache/store.cpp', 'core/worker_pool.cpp', 'load/exit.cpp',
    'memory/pools.cpp', 'memory/reaper.cpp', '../tools/gpux/cache.cpp',
  )
  tests = {'load': tests['load'], 'threads': meeting}
  test_deps = {'threads': test_deps['cache']}
  test_variants = {'load-checked': test_variants['load-checked']}
  remote_tests = {'load': remote_tests['load']}
  remote_variants = {}
  gpu_tests = {}
  gpux_command = executable('test-server', 'load/server.cpp', dependencies: [neutral_dep, network_dep])
endif

# No test touches the user's cache. The examples, and programs started by hand, share a folder.
test_caches = meson.project_build_root() / 'test-caches'
if not meson.is_subproject()
  add_test_setup('default', env: {'GPUX_CACHE_DIR': test_caches / 'shared'}, is_default: true)
endif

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

# Most of a test's compile time goes into headers, so the files of a program are compiled as one, and programs that use
# the same headers share an executable. A program that is in no group has its own.
groups = {
  'device': ['api', 'client', 'compile', 'conformance', 'cuda', 'difftest', 'graph', 'host-check', 'host-interpreter', 'jit-kernels', 'load', 'manual', 'process', 'profile', 'profile-cuda', 'served', 'session', 'textures', 'threads', 'transfers'],
  'parts': ['core', 'host-ops', 'host-ops-warp', 'jit-lanes', 'machine-code', 'memory', 'ptx'],
}
group_of = {}
foreach group, names : get_option('precompiled') ? groups : {}
  foreach name : names
    group_of += {name: group}
  endforeach
endforeach
is_combined = get_option('combine_tests')

kinds = {'': {'programs': tests, 'variants': test_variants, 'dependency': neutral_dep}}
if cuda_dep.found()
  cuda_by_default_dep = declare_dependency(compile_args: '-DGPUX_BACKEND_CUDA', dependencies: every_backend_dep)
  kinds += {'gpu-': {'programs': gpu_tests, 'variants': {}, 'dependency': cuda_by_default_dep}}
else
  foreach name : gpu_tests.keys()
    test('gpu-' + name, find_program('sh'), args: ['-c', 'echo "built without cuda.h"; exit 77'], suite: 'gpu')
  endforeach
endif
if network_dep.found() and is_variable('gpux_command')
  with_server = find_program('../tools/scripts/with_server.sh')
  remote_by_default_dep = declare_dependency(compile_args: '-DGPUX_BACKEND_REMOTE', dependencies: [neutral_dep, network_dep])
  kinds += {'remote-': {'programs': remote_tests, 'variants': remote_variants, 'dependency': remote_by_default_dep}}
endif

foreach prefix, kind : kinds
  # Each program can also be built file by file, which is quicker after a change to one, and is what editors go by.
  separate = {}
  runs = {}
  group_sources = {}
  group_deps = {}
  foreach name, sources : kind['programs']
    deps = [kind['dependency'], test_main_dep, test_deps.get(name, [])]
    program = executable(
      'test-' + prefix + name, sources,
      dependencies: deps,
      override_options: unoptimized,
      build_by_default: not is_combined,
    )
    separate += {name: program}
    runs += {name: {'program': name}}
    group = group_of.get(name, name)
    group_sources += {group: group_sources.get(group, []) + sources}
    group_deps += {group: group_deps.get(group, []) + deps}
  endforeach

  combined = {}
  foreach group, sources : is_combined ? group_sources : {}
    name = 'combined-' + prefix + group
    unit = custom_target(input: sources, output: name + '.cpp', command: combine)
    combined += {group: executable(name, unit, dependencies: group_deps[group], override_options: unoptimized)}
  endforeach

  foreach name, run : runs + kind['variants']
    program = run['program']
    group = group_of.get(program, program)
    suites = run.get('is_long', false) ? 'long' : ['host', program]
    others = []
    foreach source : is_combined ? group_sources[group] : []
      others += source in kind['programs'][program] ? [] : source
    endforeach
    binary = is_combined ? combined[group] : separate[program]
    is_served = prefix == 'remote-'
    foreach needs_gpu : is_served and name in runs and cuda_dep.found() ? [false, true] : [prefix == 'gpu-']
      served = needs_gpu ? 'cuda' : 'host'
      title = (is_served and needs_gpu ? 'gpu-' : '') + prefix + name
      test(
        title, is_served ? with_server : binary,
        args: [
          is_served ? [gpux_command, '--backend', served, '--', binary] : [],
          needs_gpu ? '--needs-gpu' : [], run.get('args', []), '--except', others,
        ],
        env: {'GPUX_CACHE_DIR': test_caches / title} + run.get('env', {}),
        depends: test_needs.get(program, []),
        suite: needs_gpu ? 'gpu' : suites,
        priority: run.get('is_long', false) ? 1 : 0,
        is_parallel: not needs_gpu,
        timeout: 600,
      )
    endforeach
  endforeach
endforeach
