# Debugging a program should not slow its kernels down. Under a sanitizer, more than -O1 costs more than it saves,
# and ThreadSanitizer's tests run too few kernels even for that.
engine_options = []
if get_option('optimization') in ['0', 'g']
  if meson.is_subproject()
    engine_options = ['optimization=2']
  elif get_option('b_sanitize') not in ['none', 'thread']
    engine_options = ['optimization=1']
  endif
endif

engine_args = ['-DGPUX_PRECOMPILED']
# Apart, since it calls the rest as a user's file does, and no attribute exports an instance of a template.
runtime_library = static_library(
  'gpux-runtime', 'runtime.cpp',
  cpp_args: engine_args,
  dependencies: headers_dep,
  override_options: engine_options,
)
engine_library = library(
  'gpux', ['compiler.cpp', 'engine.cpp', 'profiler.cpp'],
  objects: runtime_library.extract_all_objects(recursive: false),
  dependencies: headers_dep,
  gnu_symbol_visibility: 'inlineshidden',
  override_options: engine_options,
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
