# One suite, written against the default backend and built for each.
api_suite = files('launches.cpp', 'lifetimes.cpp', 'memory.cpp', 'streams.cpp')
tests += {'api': api_suite + files('checks.cpp', 'host.cpp')}
gpu_tests += {'api': api_suite}
remote_tests += {'api': api_suite}
