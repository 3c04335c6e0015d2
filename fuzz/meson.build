fuzz_flags = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
executable(
  'fuzz-ptx', 'ptx.cpp',
  cpp_args: fuzz_flags + ['-D_GLIBCXX_ASSERTIONS'],
  link_args: fuzz_flags,
  dependencies: neutral_dep,
)
