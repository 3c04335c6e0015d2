project('consumer', 'cpp', default_options: ['cpp_std=c++20'])

executable('app', 'main.cpp', dependencies: dependency('gpux', version: '>=0.1'))
