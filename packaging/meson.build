# What `meson install` leaves for other builds: the headers, gpux.pc and a CMake package. It needs no CMake.
fs = import('fs')
libdir = get_option('libdir')

install_subdir('../include/gpux', install_dir: get_option('includedir'))

import('pkgconfig').generate(
  name: 'gpux',
  description: 'Runs PTX on an NVIDIA GPU, on CPU threads or across a network',
  extra_cflags: backend_args + engine_args,
  libraries: [link_library, engine_library, boost_dep, system_deps, openssl_dep],
)

definitions = []
foreach flag : backend_args + engine_args
  definitions += flag.startswith('-D') ? flag.substring(2) : []
endforeach
library_files = []
foreach each : [] + link_library + engine_library
  library_files += fs.name(each.full_path())
endforeach
up_to_prefix = []
foreach folder : libdir.split('/')
  up_to_prefix += '..'
endforeach

foreach name : ['gpuxConfig.cmake', 'gpuxConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'backend': default_backend,
      'definitions': ' '.join(definitions),
      'libraries': ' '.join(library_files),
      'has_openssl': openssl_dep.found().to_string(),
      'toolkit': get_variable('toolkit', ''),
      'includedir': get_option('includedir'),
      'prefix_from_libdir': fs.is_absolute(libdir) ? get_option('prefix') : '/'.join(up_to_prefix),
    },
    install_dir: libdir / 'cmake/gpux',
  )
endforeach
