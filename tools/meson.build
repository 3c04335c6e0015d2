if not cpp.has_header('CLI/CLI.hpp', dependencies: cli11_dep, required: parts['tools'])
  subdir_done()
endif

subdir('gpux')
if import('fs').exists('difftest/meson.build')
  subdir('difftest')
endif
