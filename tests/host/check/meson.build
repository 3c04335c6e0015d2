tests += {'host-check': files('kernels.cpp')}
