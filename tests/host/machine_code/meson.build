tests += {'machine-code': files('machine_code.cpp')}

oldest_llvm = 'libLLVM-14.so.1'
newer_llvm = 'libLLVM.so.19.1'
test_variants += {
  # A checked launch is always interpreted.
  'api-no-llvm': {'program': 'api', 'env': {'GPUX_LLVM': 'off'}, 'args': ['--source-file-exclude=*api/checks.cpp']},
  'machine-code-llvm-14': {
    'program': 'machine-code',
    'env': {'GPUX_LLVM': oldest_llvm},
    'args': ['--needs-library=' + oldest_llvm],
  },
  # What the interpreter's tests ask holds for compiled kernels too. The properties compile hundreds, so they run once.
  'host-jit-llvm-14': {
    'program': 'host-interpreter',
    'env': {'GPUX_ENGINE': 'jit', 'GPUX_LLVM': oldest_llvm},
    'args': ['--needs-library=' + oldest_llvm, '--source-file-exclude=*properties.cpp'],
  },
  'host-jit-llvm-19': {
    'program': 'host-interpreter',
    'env': {'GPUX_ENGINE': 'jit', 'GPUX_LLVM': newer_llvm},
    'args': ['--needs-library=' + newer_llvm],
    'is_long': true,
  },
}
