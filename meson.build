project(
  'gpux', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20', 'warning_level=3', 'buildtype=release', 'optimization=2', 'default_library=static',
    'pkgconfig.relocatable=true',
  ],
)

foreach part, index : {'MAJOR': 0, 'MINOR': 1, 'PATCH': 2}
  definition = '#define GPUX_VERSION_@0@ @1@\n'.format(part, meson.project_version().split('.')[index])
  assert(import('fs').read('include/gpux/version.hpp').contains(definition), 'version.hpp states another version')
endforeach

default_backend = get_option('default_backend')
cpp = meson.get_compiler('cpp')
add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')
if cpp.get_id() == 'gcc' and not meson.is_subproject()
  # Together they save g++ a sixth of its time: it collects its garbage later, and emits no calls of std::move.
  add_project_arguments('--param=ggc-min-heapsize=600000', '-ffold-simple-inlines', language: 'cpp')
endif

# Only Boost's headers are needed, and Meson overlooks those that just the compiler knows of.
boost_dep = dependency('boost', version: '>=1.74', required: false)
if not boost_dep.found()
  if not cpp.compiles('#include <boost/version.hpp>\nstatic_assert(BOOST_VERSION >= 107400, "");')
    error('the headers of Boost 1.74 or later were not found - install libboost-dev, or set BOOST_ROOT')
  endif
  boost_dep = declare_dependency()
endif
system_deps = [dependency('threads'), dependency('dl')]

# The CUDA backend needs cuda.h alone, since it opens the driver at run time. Meson's own CUDA dependency would link the
# toolkit's runtime library.
cuda_dep = dependency('', required: false)
cuda_args = []
if default_backend == 'cuda' or get_option('cuda').disable_auto_if(meson.is_subproject()).allowed()
  toolkit = run_command('sh', '-c', 'printf %s "${CUDA_HOME:-${CUDA_PATH:-/usr/local/cuda}}"', check: true).stdout()
  foreach cuda_args : [[], ['-isystem' + toolkit / 'include']]
    if cpp.compiles('#include <cuda.h>\n#include <cudaTypedefs.h>\nstatic_assert(CUDA_VERSION >= 12040, "");', args: cuda_args)
      cuda_dep = declare_dependency(compile_args: cuda_args)
      break
    endif
  endforeach
  if not cuda_dep.found() and (default_backend == 'cuda' or get_option('cuda').enabled())
    error('no cuda.h of CUDA 12.4 or later is on the include path or under', toolkit, '- set CUDA_HOME')
  endif
endif

# The remote backend and the server need OpenSSL.
remote_option = get_option('remote').disable_auto_if(meson.is_subproject())
openssl_dep = dependency('openssl', version: '>=3.0', required: default_backend == 'remote' ? true : remote_option)

headers_dep = declare_dependency(include_directories: 'include', dependencies: [boost_dep, system_deps])

engine_args = []
engine_library = []
link_library = []
if get_option('precompiled')
  subdir('src')
endif

# gpux with no default backend chosen, for the project's programs that choose for themselves.
neutral_dep = declare_dependency(compile_args: engine_args, link_with: engine_library, dependencies: headers_dep)

# For programs that name both backends, and use CUDA under `#ifdef GPUX_WITH_CUDA`.
every_backend_dep = declare_dependency(
  compile_args: cuda_dep.found() ? ['-DGPUX_WITH_CUDA'] : [],
  dependencies: [neutral_dep, cuda_dep],
)

# What a program needs besides, to use the remote backend or to serve. If it may not be found, test `GPUX_WITH_REMOTE`.
network_dep = openssl_dep
if openssl_dep.found()
  network_dep = declare_dependency(compile_args: '-DGPUX_WITH_REMOTE', link_with: link_library, dependencies: openssl_dep)
endif

backend_args = {'host': [], 'cuda': ['-DGPUX_BACKEND_CUDA'] + cuda_args, 'remote': ['-DGPUX_BACKEND_REMOTE']}[default_backend]
gpux_dep = declare_dependency(compile_args: backend_args, link_with: link_library, dependencies: [neutral_dep, openssl_dep])
meson.override_dependency('gpux', gpux_dep)

subdir('packaging')

# Most of a file's compile time goes into headers, so this command joins files into one. It hides any `main`.
combine = [files('tools/scripts/combine.py'), '@OUTPUT@', '@INPUT@']
# For a program that takes longer to optimise than to run, unless the engine is compiled into it.
unoptimized = get_option('precompiled') ? ['optimization=0'] : []

parts = {}
foreach part : ['tools', 'tests', 'examples', 'benchmarks']
  parts += {part: get_option(part).disable_auto_if(meson.is_subproject())}
  if parts[part].allowed()
    subdir(part)
  endif
endforeach
if get_option('fuzz')
  subdir('fuzz')
endif

summary(
  {
    'default backend': default_backend,
    'precompiled': get_option('precompiled'),
    'cuda.h': cuda_dep.found(),
    'OpenSSL': openssl_dep.found(),
  },
  bool_yn: true,
)
