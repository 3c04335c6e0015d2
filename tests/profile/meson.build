profile_suite = files('files.cpp', 'scopes.cpp', 'traces.cpp')
tests += {'profile': profile_suite + files('host.cpp')}
gpu_tests += {'profile': profile_suite, 'profile-cuda': files('cuda.cpp')}
remote_tests += {'profile': profile_suite}

if cuda_dep.found() and cpp.has_header('nvtx3/nvToolsExt.h', dependencies: cuda_dep)
  nvtx_tool = shared_module('nvtx-tool', 'nvtx_tool.cpp', dependencies: cuda_dep)
  test_deps += {'profile-cuda': declare_dependency(compile_args: '-DGPUX_TEST_NVTX_TOOL="@0@"'.format(nvtx_tool.full_path()))}
  test_needs += {'profile-cuda': nvtx_tool}
endif
