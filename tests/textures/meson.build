# Written against the default backend, and built for each.
texture_suite = files('arrays.cpp', 'launches.cpp', 'recorded.cpp')
tests += {'textures': texture_suite + files('checks.cpp')}
gpu_tests += {'textures': texture_suite}
remote_tests += {'textures': texture_suite}
test_variants += {
  # A mismatch of geometries is a finding there.
  'textures-checked': {'program': 'textures', 'env': {'GPUX_CHECK': '1'}, 'args': ['--test-case-exclude=*geometry reads*']},
  'textures-jit': {
    'program': 'textures',
    'env': {'GPUX_ENGINE': 'jit', 'GPUX_LLVM': 'libLLVM-14.so.1'},
    'args': ['--needs-library=libLLVM-14.so.1', '--test-case=halves*,formatted*,extents*,*warp*,*is a fault*'],
    'is_long': true,
  },
}
