# In a project of your own, put a project() call before this, and gpux under subprojects/.
# Debian's doctest has no pkg-config file, and needs none.
doctest = dependency('doctest', method: 'pkg-config', include_type: 'system', required: false)
test(
  'example-unit-tests',
  executable('block-sum-test', 'block_sum_test.cpp', dependencies: [dependency('gpux'), doctest]),
  workdir: meson.current_source_dir(),
  suite: 'host',
)
