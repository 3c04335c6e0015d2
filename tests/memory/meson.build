# The mechanisms, on a backend that the tests move by hand.
tests += {'memory': files('caching_pool.cpp', 'reaper.cpp')}

# The public side joins the programs that compile the public templates anyway.
public_memory = files('foreign.cpp', 'pools.cpp')
tests += {'api': tests['api'] + public_memory + files('host_pools.cpp')}
gpu_tests += {'api': gpu_tests['api'] + public_memory + files('driver.cpp')}
remote_tests += {'api': remote_tests['api'] + public_memory}
