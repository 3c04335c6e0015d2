tests += {'ptx': files('fuse.cpp', 'instructions.cpp', 'parse.cpp', 'signatures.cpp')}
