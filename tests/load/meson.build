load_suites = {'load': files('random_calls.cpp'), 'process': files('exit.cpp', 'fork.cpp')}
tests += load_suites + {'process': load_suites['process'] + files('fork_host.cpp')}
gpu_tests += load_suites
remote_tests += load_suites
test_variants += {'load-checked': {'program': 'load', 'env': {'GPUX_CHECK': '1'}}}
