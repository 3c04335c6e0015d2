foreach name, gpux : {'demo': every_backend_dep, 'poisson': gpux_dep, 'saxpy': gpux_dep, 'tutorial': gpux_dep}
  program = executable(name, name + '.cpp', dependencies: gpux, override_options: unoptimized)
  if parts['tests'].allowed() and default_backend == 'host'
    test('example-' + name, program, workdir: meson.project_source_root(), suite: 'host', timeout: 120)
  endif
endforeach

program = executable('straighten', 'straighten.cpp', dependencies: gpux_dep, override_options: unoptimized)
if parts['tests'].allowed() and default_backend == 'host'
  test(
    'example-straighten', program,
    args: meson.current_build_dir() / 'straightened.ppm',
    workdir: meson.project_source_root(),
    suite: 'host',
    timeout: 120,
  )
endif

if (parts['tests'].allowed() and default_backend == 'host'
    and cpp.has_header('doctest/doctest.h', required: parts['tests']))
  subdir('unit-tests')
endif

cublas_dep = cuda_dep.found() ? cpp.find_library('cublas', dirs: toolkit / 'lib64', required: false) : cuda_dep
if cublas_dep.found() and cpp.has_header('cublas_v2.h', dependencies: cuda_dep)
  program = executable(
    'cublas', 'cublas.cpp',
    dependencies: [every_backend_dep, cublas_dep],
    override_options: unoptimized,
    build_rpath: toolkit / 'lib64',
  )
  if parts['tests'].allowed()
    test('example-cublas', program, suite: 'gpu', is_parallel: false, timeout: 120)
  endif
endif

if is_variable('gpux_command') and find_program('nvcc', required: false).found()
  subdir('embedded')
  if parts['tests'].allowed() and default_backend == 'host'
    test('example-embedded', embedded, suite: 'host', timeout: 120)
  endif
endif
