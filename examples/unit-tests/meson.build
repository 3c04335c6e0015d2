# In a project of your own, put a project() call before this, and gpux under subprojects/.
test(
  'example-unit-tests',
  executable('block-sum-test', 'block_sum_test.cpp', dependencies: [dependency('gpux'), dependency('doctest', method: 'pkg-config', include_type: 'system')]),
  workdir: meson.current_source_dir(),
  suite: 'host',
)
