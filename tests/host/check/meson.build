tests += {'host-check': files('kernels.cpp', 'ledger.cpp')}
