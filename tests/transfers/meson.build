# Written against the default backend, and built for each.
transfer_suite = files('copies.cpp', 'tensors.cpp')
tests += {'transfers': transfer_suite + files('dlpack.cpp', 'host.cpp')}
gpu_tests += {'transfers': transfer_suite + files('dlpack.cpp')}
remote_tests += {'transfers': transfer_suite}
