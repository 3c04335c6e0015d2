part_sources = files(
  'argument.cpp', 'buffer_file.cpp', 'json.cpp', 'npy.cpp', 'number.cpp', 'output_files.cpp', 'python_literal.cpp',
)
command_sources = files('cache.cpp', 'compile.cpp', 'info.cpp', 'inspect.cpp', 'run.cpp', 'serve.cpp')
if get_option('combine_tools')
  part_sources = custom_target(input: part_sources, output: 'combined-parts.cpp', command: combine)
  command_sources = custom_target(input: command_sources, output: 'combined-commands.cpp', command: combine)
endif

# What needs no device, as a library that the tests share.
command_parts_dep = declare_dependency(
  include_directories: '.',
  link_with: static_library('command-parts', part_sources, dependencies: headers_dep),
)

gpux_command = executable(
  'gpux', 'main.cpp', command_sources,
  cpp_args: '-DGPUX_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [every_backend_dep, network_dep, command_parts_dep, cli11_dep],
  install: true,
)
meson.override_find_program('gpux', gpux_command)
