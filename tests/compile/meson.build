tests += {'compile': files('parts.cpp', 'programs.cpp')}
gpu_tests += {'compile': files('programs.cpp')}
remote_tests += {'compile': files('programs.cpp')}
