gpu_tests += {'cuda': files('interop.cpp')}
