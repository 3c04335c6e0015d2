tests += {'memory': files('reaper.cpp')}
