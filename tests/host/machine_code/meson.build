tests += {'machine-code': files('machine_code.cpp')}
