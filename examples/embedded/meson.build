# Turns ramp.cu into PTX inside a header at build time, so that the program needs no toolkit where it runs.
ramp_header = custom_target(
  input: 'ramp.cu',
  output: 'ramp_ptx.hpp',
  depfile: 'ramp_ptx.d',
  command: [
    find_program('gpux'), 'compile', '@INPUT@', '--instantiate', 'ramp<int>',
    '--embed', 'ramp_ptx', '--output', '@OUTPUT@', '--depfile', '@DEPFILE@', '--no-cache',
  ],
)
embedded = executable('embedded', ['embedded.cpp', ramp_header], dependencies: dependency('gpux'))
