tests += {'core': files('core.cpp')}
