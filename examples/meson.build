foreach name, gpux : {'demo': every_backend_dep, 'poisson': gpux_dep, 'saxpy': gpux_dep, 'tutorial': gpux_dep}
  program = executable(name, name + '.cpp', dependencies: gpux, override_options: unoptimized)
  if parts['tests'].allowed() and default_backend == 'host'
    test('example-' + name, program, workdir: meson.project_source_root(), suite: 'host', timeout: 120)
  endif
endforeach

program = executable('straighten', 'straighten.cpp', dependencies: gpux_dep, override_options: unoptimized)
if parts['tests'].allowed() and default_backend == 'host'
  foreach name, picture : {'card': '--test-card', 'ramp': 'examples/ramp.pgm'}
    test(
      'example-straighten-' + name, program,
      args: [picture, meson.current_build_dir() / name + '.ppm'],
      workdir: meson.project_source_root(),
      suite: 'host',
      timeout: 120,
    )
  endforeach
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

nccl_dep = cuda_dep.found() ? cpp.find_library('nccl', dirs: toolkit / 'lib64', required: false) : cuda_dep
if nccl_dep.found() and cpp.has_header('nccl.h', dependencies: cuda_dep)
  program = executable(
    'nccl_all_reduce', 'nccl_all_reduce.cpp',
    dependencies: [every_backend_dep, nccl_dep],
    override_options: unoptimized,
    build_rpath: toolkit / 'lib64',
  )
  if parts['tests'].allowed()
    test(
      'example-nccl', program,
      env: {'NCCL_SOCKET_IFNAME': 'lo', 'NCCL_IB_DISABLE': '1'},
      workdir: meson.project_source_root(),
      suite: 'gpu',
      is_parallel: false,
      timeout: 120,
    )
  endif
endif

# Open MPI then runs as root, in a container and on more ranks than there are cores, and stays off the network.
local_mpi = {
  'OMPI_ALLOW_RUN_AS_ROOT': '1',
  'OMPI_ALLOW_RUN_AS_ROOT_CONFIRM': '1',
  'OMPI_MCA_btl': 'self,vader',
  'OMPI_MCA_btl_vader_single_copy_mechanism': 'none',
  'OMPI_MCA_hwloc_base_binding_policy': 'none',
  'OMPI_MCA_mpi_yield_when_idle': '1',
  'OMPI_MCA_oob_tcp_if_include': 'lo',
  'OMPI_MCA_plm_rsh_agent': 'false',
  'OMPI_MCA_pml': 'ob1',
  'OMPI_MCA_rmaps_base_oversubscribe': '1',
  'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe',
}
mpi_dep = dependency('mpi', language: 'cpp', include_type: 'system', required: false)
mpiexec = find_program('mpiexec', required: false)
if mpi_dep.found()
  program = executable(
    'mpi_heat', 'mpi_heat.cpp',
    cpp_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'],
    dependencies: [gpux_dep, mpi_dep],
    override_options: unoptimized,
  )
endif
if parts['tests'].allowed() and default_backend == 'host'
  if mpi_dep.found() and mpiexec.found()
    # The checks would find a missing wait between the streams, which the result might not show.
    foreach name, run : {'uneven': ['3', '50', '20'], 'thin': ['3', '4', '5'], 'idle': ['3', '2', '5']}
      test(
        'example-mpi-' + name, mpiexec,
        args: ['-n', run[0], program, run[1], run[2]],
        env: local_mpi + {'GPUX_CHECK': '1'},
        workdir: meson.project_source_root(),
        suite: 'host',
        timeout: 120,
      )
    endforeach
  else
    test('example-mpi', find_program('sh'), args: ['-c', 'echo "MPI was not found"; exit 77'], suite: 'host')
  endif
endif

if is_variable('gpux_command') and find_program('nvcc', required: false).found()
  subdir('embedded')
  if parts['tests'].allowed() and default_backend == 'host'
    test('example-embedded', embedded, suite: 'host', timeout: 120)
  endif
endif
