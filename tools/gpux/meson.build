# What needs no device, as a library that the tests share.
command_parts_dep = declare_dependency(
  include_directories: '.',
  link_with: static_library(
    'command-parts',
    ['argument.cpp', 'buffer_file.cpp', 'json.cpp', 'npy.cpp', 'number.cpp', 'output_files.cpp', 'python_literal.cpp'],
    dependencies: headers_dep,
  ),
)

gpux_command = executable(
  'gpux', ['cache.cpp', 'compile.cpp', 'info.cpp', 'inspect.cpp', 'main.cpp', 'run.cpp'],
  cpp_args: '-DGPUX_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [every_backend_dep, command_parts_dep, cli11_dep],
  install: true,
)
meson.override_find_program('gpux', gpux_command)
