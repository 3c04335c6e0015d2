tests += {'compile': files('parts.cpp', 'programs.cpp')}
gpu_tests += {'compile': files('programs.cpp')}
