fuzz_flags = ['-fsanitize=fuzzer,address,undefined', '-fno-sanitize-recover=all']
foreach name : ['binary', 'frames', 'ptx']
  executable(
    'fuzz-' + name, name + '.cpp',
    cpp_args: fuzz_flags + ['-D_GLIBCXX_ASSERTIONS'],
    link_args: fuzz_flags,
    dependencies: neutral_dep,
  )
endforeach

executable('seed-frames', 'seed_frames.cpp', dependencies: neutral_dep, override_options: ['optimization=0'])
