tests += {'host-interpreter': files('faults.cpp', 'properties.cpp', 'threads.cpp')}
