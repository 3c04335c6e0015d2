tests += {'cache': files('binary.cpp', 'includes.cpp', 'store.cpp', '../../tools/gpux/cache.cpp')}
test_deps += {'cache': declare_dependency(include_directories: '../../tools/gpux')}
