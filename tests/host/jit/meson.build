# These tests take their forms and values from the differential tester.
if is_variable('difftest_dep')
  tests += {'jit-lanes': files('lanes.cpp', 'matrix.cpp')}
  test_deps += {'jit-lanes': difftest_dep}
  test_variants += {
    'jit-lanes-llvm-14': {
      'program': 'jit-lanes',
      'env': {'GPUX_LLVM': 'libLLVM-14.so.1'},
      'args': ['--needs-library=libLLVM-14.so.1'],
    },
    'jit-lanes-oldest-x86': {
      'program': 'jit-lanes',
      'env': {'GPUX_JIT_CPU': 'x86-64'},
    },
  }
endif

tests += {'jit-kernels': files('kernels.cpp')}
test_variants += {
  'jit-kernels-llvm-14': {
    'program': 'jit-kernels',
    'env': {'GPUX_LLVM': 'libLLVM-14.so.1', 'GPUX_TEST_SEED': '48'},
    'args': ['--needs-library=libLLVM-14.so.1'],
  },
}
