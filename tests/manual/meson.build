tests += {'manual': files('excerpts.cpp', 'host.cpp')}
gpu_tests += {'manual': files('cuda.cpp', 'excerpts.cpp')}
