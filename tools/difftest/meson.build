# All but the command line, as a library that the conformance tests share.
difftest_sources = files(
  'compare.cpp', 'domain.cpp', 'explain.cpp', 'forms.cpp', 'fusion.cpp', 'kernel_writer.cpp', 'pattern.cpp',
  'random_kernel.cpp', 'recording.cpp', 'steps.cpp', 'sweep.cpp',
)
if get_option('combine_tools')
  difftest_sources = custom_target(input: difftest_sources, output: 'combined.cpp', command: combine)
endif
difftest_dep = declare_dependency(
  include_directories: '.',
  link_with: static_library('difftest', difftest_sources, dependencies: headers_dep),
)

executable(
  'gpux-difftest', 'main.cpp',
  dependencies: [difftest_dep, every_backend_dep, cli11_dep],
  override_options: unoptimized,
)
