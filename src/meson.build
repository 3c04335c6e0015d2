engine_args = ['-DGPUX_PRECOMPILED']
engine_library = library(
  'gpux', 'engine.cpp',
  dependencies: headers_dep,
  gnu_symbol_visibility: 'inlineshidden',
  version: meson.project_version(),
  install: true,
)
