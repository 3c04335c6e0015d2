# Written against the default backend, and built for each.
texture_suite = files('arrays.cpp', 'launches.cpp', 'recorded.cpp')
tests += {'textures': texture_suite + files('checks.cpp')}
gpu_tests += {'textures': texture_suite}
remote_tests += {'textures': texture_suite}
