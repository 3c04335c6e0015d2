if network_dep.found()
  tests += {'link': files('connections.cpp', 'frames.cpp', 'handshake.cpp', 'settings.cpp')}
  test_deps += {'link': network_dep}
endif
