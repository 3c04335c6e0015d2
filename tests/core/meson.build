tests += {'core': files('core.cpp', 'worker_pool.cpp')}
