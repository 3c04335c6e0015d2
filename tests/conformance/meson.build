# These share the differential tester's generator, so they are built only with the tools.
if not is_variable('difftest_dep')
  subdir_done()
endif

tests += {'conformance': files('conformance.cpp'), 'difftest': files('difftest.cpp')}
remote_tests += {'served': files('served.cpp')}
test_deps += {'conformance': difftest_dep, 'difftest': difftest_dep, 'served': difftest_dep}
test_variants += {
  'conformance': {'program': 'conformance', 'args': ['--test-suite-exclude=jit-long']},
  'conformance-jit': {'program': 'conformance', 'args': ['--test-suite=jit-long'], 'is_long': true},
  'conformance-llvm-14': {
    'program': 'conformance',
    'env': {'GPUX_LLVM': 'libLLVM-14.so.1'},
    'args': ['--needs-library=libLLVM-14.so.1', '--test-suite=jit*', '--test-case-exclude=*every form*'],
    'is_long': true,
  },
}

if cuda_dep.found()
  executable(
    'record-conformance', 'record.cpp',
    dependencies: [difftest_dep, every_backend_dep],
    override_options: ['optimization=0'],
  )
endif
