tests += {'host-ops': files('float_function.cpp', 'lane_function.cpp', 'soft_float.cpp')}
tests += {'host-ops-warp': files('matrix.cpp', 'print.cpp', 'tensor_sum.cpp', 'warp.cpp')}
