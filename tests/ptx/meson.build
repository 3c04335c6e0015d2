tests += {'ptx': files('control_flow.cpp', 'fuse.cpp', 'instructions.cpp', 'parse.cpp', 'signatures.cpp')}
