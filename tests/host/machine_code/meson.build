tests += {'machine-code': files('machine_code.cpp')}

# What the interpreter's tests ask of faults and threads holds for compiled kernels too.
foreach version, file : {'14': 'libLLVM-14.so.1', '19': 'libLLVM.so.19.1'}
  with_llvm = {'env': {'GPUX_ENGINE': 'jit', 'GPUX_LLVM': file}, 'args': ['--needs-library=' + file]}
  test_variants += {'host-jit-llvm-' + version: with_llvm + {'program': 'host-interpreter'}}
  if version == '14'
    test_variants += {'machine-code-llvm-14': with_llvm + {'program': 'machine-code'}}
  endif
endforeach
test_variants += {'api-no-llvm': {'program': 'api', 'env': {'GPUX_LLVM': 'off'}}}
