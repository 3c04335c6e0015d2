# gpux as a guest in others' builds. This project compiles nothing itself; each of its tests runs a compiler. The suite
# `quick` has each condition but nvcc at least once, and `full` has the rest.
project('gpux-guest', meson_version: '>=1.0.0')

include = '-I' + meson.current_source_dir() / '../../include'
warnings = ['-Wall', '-Wextra', '-Wpedantic', '-Wconversion', '-Wshadow', '-Werror']
compilers = {'g++': find_program('g++'), 'clang': find_program('clang++-19', 'clang++')}
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)

cudas = {'cuda12.4': get_option('oldest_cuda')}
if nvcc.found()
  cudas += {'toolkit': import('fs').parent(run_command('realpath', nvcc.full_path(), check: true).stdout()) / '..'}
endif
oldest_cuda = '-isystem' + cudas['cuda12.4'] / 'include'

quick = [
  'clean g++ c++23 cuda12.4 no-exceptions-or-rtti',
  'alone g++ sample',
  'mistakes g++',
  'libraries clang c++23 hidden',
  'git host header-only clang no-exceptions-or-rtti',
  'archive cuda header-only',
  'pkg-config host precompiled reused',
  'cmake remote precompiled reused',
]

consumer = find_program('consumer.sh')

# Each is `name: [program, argument...]`.
checks = {}

foreach compiler, program : compilers
  foreach standard : ['c++20', 'c++23']
    flags = ['-std=' + standard, warnings]
    foreach cuda, folder : cudas
      foreach dialect, lacks : {'whole': [], 'no-exceptions-or-rtti': ['-fno-exceptions', '-fno-rtti']}
        checks += {' '.join(['clean', compiler, standard, cuda, dialect]): [
          program, flags, lacks, include, '-isystem' + folder / 'include', '-fsyntax-only', '-xc++', files('every_backend.hpp'),
        ]}
      endforeach
    endforeach
  endforeach

  command = [program.full_path(), '-std=c++20', warnings, include, oldest_cuda]
  checks += {
    f'alone @compiler@ sample': [find_program('alone.py'), '4', command],
    f'alone @compiler@ all': [find_program('alone.py'), 'all', command],
    f'mistakes @compiler@': [
      find_program('mistakes.py'), files('mistakes.hpp'), command, '-DGPUX_PRECOMPILED', compiler == 'clang' ? '-ferror-limit=0' : [],
    ],
  }
  foreach standard, visibility : {'c++20': 'default', 'c++23': 'hidden'}
    checks += {f'libraries @compiler@ @standard@ @visibility@': [
      find_program('libraries.sh'), program.full_path(), '-std=' + standard, '-fvisibility=' + visibility, warnings,
    ]}
  endforeach
endforeach

foreach form, macros : {'header-only': [], 'precompiled': ['-DGPUX_PRECOMPILED']}
  compile = [
    nvcc, '-std=c++20', '-Werror=all-warnings', '-Xcompiler=-Wall,-Wextra,-Werror', include, macros,
    '-c', files('beside_kernels.cu'), '-o', form + '.o',
  ]
  checks += {f'nvcc cuda @form@': nvcc.found() ? compile : [find_program('sh'), '-c', 'echo no nvcc; exit 77']}
  foreach backend : ['host', 'cuda', 'remote']
    foreach way : ['git', 'archive', 'pkg-config', 'cmake']
      checks += {f'@way@ @backend@ @form@': [consumer, way, backend, form]}
    endforeach
  endforeach
endforeach
checks += {
  'git host header-only clang no-exceptions-or-rtti': [
    find_program('env'), 'CXX=' + compilers['clang'].full_path(), ' '.join(['CXXFLAGS=-fno-exceptions', '-fno-rtti'] + warnings),
    consumer.full_path(), 'git', 'host', 'header-only',
  ],
  'pkg-config host precompiled reused': checks['pkg-config host precompiled'] + '--reuse',
  'cmake remote precompiled reused': checks['cmake remote precompiled'] + '--reuse',
  'pkg-config remote precompiled shared': checks['pkg-config remote precompiled'] + '-Ddefault_library=shared',
  'cmake remote precompiled shared': checks['cmake remote precompiled'] + '-Ddefault_library=shared',
}

foreach name : quick
  assert(name in checks, 'there is no check ' + name)
endforeach
foreach name, command : checks
  arguments = []
  foreach index : range(1, command.length())
    arguments += command[index]
  endforeach
  test(
    name.replace(' ', '_'), command[0],
    args: arguments,
    env: {'GPUX_BUILD': get_option('build'), 'CUDA_HOME': cudas['cuda12.4'], 'CCACHE_DISABLE': '1'},
    suite: name in quick ? 'quick' : 'full',
    timeout: 3600,
  )
endforeach
