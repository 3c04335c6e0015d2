engine_args = ['-DGPUX_PRECOMPILED']
engine_library = library(
  'gpux', ['compiler.cpp', 'engine.cpp'],
  dependencies: headers_dep,
  gnu_symbol_visibility: 'inlineshidden',
  # Debugging a program should not slow its kernels down.
  override_options: meson.is_subproject() and get_option('optimization') in ['0', 'g'] ? ['optimization=2'] : [],
  version: meson.project_version(),
  install: true,
)
