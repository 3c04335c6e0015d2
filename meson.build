project(
  'gpux', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=release', 'optimization=2', 'default_library=static'],
)

default_backend = get_option('default_backend')
cpp = meson.get_compiler('cpp')
add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')

boost_dep = dependency('boost', version: '>=1.74')
system_deps = [dependency('threads'), dependency('dl')]

# The CUDA backend needs cuda.h alone: it opens the driver at run time.
cuda_option = get_option('cuda').disable_auto_if(meson.is_subproject())
if default_backend == 'cuda' or cuda_option.allowed()
  if cpp.has_header('cuda.h') and cpp.get_define('CUDA_VERSION', prefix: '#include <cuda.h>').to_int() >= 12040
    cuda_dep = declare_dependency()
  else
    cuda_required = default_backend == 'cuda' or cuda_option.enabled()
    cuda_dep = dependency('cuda', version: '>=12.4', include_type: 'system', required: cuda_required)
    if cuda_dep.found()
      cuda_dep = cuda_dep.partial_dependency(compile_args: true, includes: true)
    endif
  endif
else
  cuda_dep = dependency('', required: false)
endif

headers_dep = declare_dependency(include_directories: 'include', dependencies: [boost_dep.as_system(), system_deps])

engine_args = []
engine_library = []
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

backend_args = default_backend == 'cuda' ? ['-DGPUX_BACKEND_CUDA'] : []
backend_deps = default_backend == 'cuda' ? [cuda_dep] : []
gpux_dep = declare_dependency(compile_args: backend_args, dependencies: [neutral_dep, backend_deps])
meson.override_dependency('gpux', gpux_dep)

install_subdir('include/gpux', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'gpux',
  description: 'Runs PTX on an NVIDIA GPU or on CPU threads',
  extra_cflags: backend_args + engine_args,
  libraries: [engine_library, boost_dep, system_deps, backend_deps],
)

cli11_dep = dependency('CLI11', method: 'pkg-config', include_type: 'system', required: false)

parts = {}
foreach part : ['tools', 'examples', 'benchmarks', 'tests']
  parts += {part: get_option(part).disable_auto_if(meson.is_subproject())}
endforeach
foreach part, option : parts
  if option.allowed() and import('fs').exists(part / 'meson.build')
    subdir(part)
  endif
endforeach
if get_option('fuzz')
  subdir('fuzz')
endif

summary(
  {'default backend': default_backend, 'precompiled': get_option('precompiled'), 'cuda.h': cuda_dep.found()},
  bool_yn: true,
)
