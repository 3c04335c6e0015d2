if is_variable('gpux_command')
  tests += {'tools': files('command.cpp', 'parts.cpp') + (network_dep.found() ? files('serve.cpp') : [])}
  test_deps += {
    'tools': declare_dependency(
      compile_args: '-DGPUX_COMMAND_FOLDER="@0@"'.format(import('fs').parent(gpux_command.full_path())),
      link_args: '-Wl,--wrap=rename',
      dependencies: command_parts_dep,
    ),
  }
  test_needs += {'tools': gpux_command}
endif
