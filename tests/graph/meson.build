graph_suite = files('by_hand.cpp', 'capture.cpp', 'lifetimes.cpp', 'random_graphs.cpp', 'steering.cpp')
tests += {'graph': graph_suite + files('checks.cpp')}
gpu_tests += {'graph': graph_suite + files('foreign.cpp')}
remote_tests += {'graph': graph_suite}
test_variants += {'graph-checked': {'program': 'graph', 'env': {'GPUX_CHECK': '1'}}}
remote_variants += {'graph-checked': {'program': 'graph', 'env': {'GPUX_CHECK': '1'}}}
