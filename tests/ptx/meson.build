tests += {'ptx': files('control_flow.cpp', 'fuse.cpp', 'instructions.cpp', 'link.cpp', 'parse.cpp', 'signatures.cpp')}
