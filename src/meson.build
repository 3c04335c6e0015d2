# Debugging a program should not slow its kernels down. Under a sanitizer, only the engine repays optimising, and only
# by -O1; ThreadSanitizer's tests run too few kernels even for that.
is_debugged = get_option('optimization') in ['0', 'g']
library_options = is_debugged and meson.is_subproject() ? ['optimization=2'] : []
is_sanitized = get_option('b_sanitize') not in ['none', 'thread']
engine_options = is_debugged and is_sanitized and not meson.is_subproject() ? ['optimization=1'] : library_options

engine_args = ['-DGPUX_PRECOMPILED']
engine_part = static_library(
  'gpux-engine', 'engine.cpp',
  dependencies: headers_dep,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: engine_options,
)
# It calls the rest as a user's file does. Its symbols are visible, since no attribute exports a template's instance.
runtime_part = static_library(
  'gpux-runtime', 'runtime.cpp',
  cpp_args: engine_args,
  dependencies: headers_dep,
  override_options: library_options,
)
engine_library = library(
  'gpux', ['compiler.cpp', 'profiler.cpp'],
  objects: [engine_part.extract_all_objects(recursive: false), runtime_part.extract_all_objects(recursive: false)],
  dependencies: headers_dep,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: library_options,
  version: meson.project_version(),
  install: true,
)

# Apart, so that a program that uses no network does not load OpenSSL.
if openssl_dep.found()
  link_library = library(
    'gpux-link', 'link.cpp',
    dependencies: [headers_dep, openssl_dep],
    gnu_symbol_visibility: 'inlineshidden',
    version: meson.project_version(),
    install: true,
  )
endif
