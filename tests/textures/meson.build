# Written against the default backend, and built for each.
texture_suite = files('arrays.cpp')
tests += {'textures': texture_suite}
gpu_tests += {'textures': texture_suite}
remote_tests += {'textures': texture_suite}
