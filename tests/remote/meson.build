# The messages and the session need no network.
tests += {'session': files('session.cpp', 'shapes.cpp', 'wire.cpp')}

remote_tests += {'client': files('checks.cpp', 'client.cpp')}
remote_variants += {'checks': {'program': 'client', 'env': {'GPUX_CHECK': '1'}, 'args': ['--test-suite=served-checks']}}
