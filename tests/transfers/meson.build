# Written against the default backend, and built for each.
transfer_suite = files('copies.cpp', 'dlpack.cpp', 'tensors.cpp')
tests += {'transfers': transfer_suite + files('host.cpp')}
gpu_tests += {'transfers': transfer_suite}
