foreach name, gpux : {'demo': every_backend_dep, 'saxpy': gpux_dep}
  program = executable(name, name + '.cpp', dependencies: gpux)
  if parts['tests'].allowed() and default_backend == 'host'
    test('example-' + name, program, workdir: meson.project_source_root(), suite: 'host', timeout: 120)
  endif
endforeach

if (parts['tests'].allowed() and default_backend == 'host'
    and cpp.has_header('doctest/doctest.h', required: parts['tests']))
  subdir('unit-tests')
endif
