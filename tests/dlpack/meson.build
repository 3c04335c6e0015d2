# A real consumer loads gpux as a library, which it cannot do if that needs a sanitizer's runtime.
consumers = [['numpy', 'host', [], neutral_dep]]
if cuda_dep.found()
  consumers += [['torch', 'gpu', ['-DGPUX_BACKEND_CUDA'], every_backend_dep]]
endif

foreach consumer : get_option('b_sanitize') == 'none' ? consumers : []
  # The system's packages are for its own Python, which may not be the first on the path.
  python = ''
  foreach candidate : ['python3', '/usr/bin/python3']
    probe = 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))'
    if python == '' and run_command('env', candidate, '-c', probe, consumer[0], check: false).returncode() == 0
      python = candidate
    endif
  endforeach

  name = 'dlpack-' + consumer[0]
  if python == ''
    test(name, find_program('sh'), args: ['-c', 'echo "no Python has $0"; exit 77', consumer[0]], suite: consumer[1])
    continue
  endif
  bridge = shared_module(
    name, 'bridge.cpp',
    cpp_args: consumer[2],
    dependencies: consumer[3],
    override_options: ['optimization=0'],
    build_by_default: false,
  )
  test(
    name, find_program(python),
    args: [files('round_trip.py'), consumer[0], bridge.full_path()],
    depends: bridge,
    workdir: meson.project_source_root(),
    suite: [consumer[1], 'dlpack'],
    timeout: 120,
  )
endforeach
