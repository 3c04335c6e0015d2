tests += {'ptx': files('instructions.cpp', 'parse.cpp', 'signatures.cpp')}
