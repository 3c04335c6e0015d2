cli11_dep = dependency('CLI11', method: 'pkg-config', include_type: 'system', required: false)
if not cpp.has_header('CLI/CLI.hpp', dependencies: cli11_dep, required: parts['tools'])
  subdir_done()
endif

subdir('gpux')
subdir('difftest')
