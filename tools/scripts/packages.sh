# shellcheck shell=bash
# Installs what ./dev needs on Debian and Ubuntu, and names it elsewhere.

has_header() { "${CXX:-c++}" -std=c++20 -E -x c++ - <<<"#include <$1>" &>/dev/null; }

has_library() { [[ $(PATH=$PATH:/sbin ldconfig -p) =~ $1 ]]; }

# Looks for the thing itself rather than its Debian package, so that a copy from any source will do.
is_present() {
  case $1 in
    g++) command -v "${CXX:-c++}" ;;
    ninja-build) command -v ninja ;;
    clang-19) command -v clang++-19 ;;
    libboost-dev) has_header boost/outcome/config.hpp ;;
    libcli11-dev) has_header CLI/Version.hpp ;;
    doctest-dev) has_header doctest/doctest.h ;;
    libssl-dev) pkg-config --exists 'openssl >= 3.0' ;;
    libbenchmark-dev) has_header benchmark/benchmark.h ;;
    ocl-icd-opencl-dev) has_header CL/opencl.hpp && pkg-config --exists OpenCL ;;
    pocl-opencl-icd) grep -rqs pocl "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}" ;;
    libclang-rt-19-dev) clang++-19 -fsanitize=address -x c++ - -o /dev/null <<<'int main() {}' ;;
    libllvm*) has_library "libLLVM(-|\.so\.)${1#libllvm}\." ;;
    libzstd1) has_library 'libzstd\.so\.1' ;;
    liblz4-1) has_library 'liblz4\.so\.1' ;;
    libopenmpi-dev) command -v mpicxx && mpicxx -E -x c++ - <<<'#include <mpi.h>' ;;
    openmpi-bin) command -v mpiexec ;;
    python3-numpy) python3 -c 'import numpy' || /usr/bin/python3 -c 'import numpy' ;;
    python3-venv) python3 -c 'import ensurepip' ;;
    *) command -v "$1" ;;
  esac &>/dev/null
}

absent() {
  local package
  for package in $(printf '%s\n' "$@" | sort -u); do
    is_present "$package" || echo "$package"
  done
}

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" >&2
}

# prepare_to_install PACKAGE...: fails, with advice, where this script cannot install them.
prepare_to_install() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: install your system's equivalents of these Debian packages, then try again: $*" >&2
    return 1
  elif ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "dev: as root, run this, then try again: apt-get update && apt-get install $*" >&2
    return 1
  fi
  echo "dev: installing with apt-get, as root: $*" >&2
  apt_get update || echo "dev: apt-get update failed; trying the package lists at hand" >&2
}

# require PACKAGE...
require() {
  local missing
  mapfile -t missing < <(absent "$@")
  ((${#missing[@]})) || return 0
  prepare_to_install "${missing[@]}" || exit 1
  apt_get install --no-install-recommends "${missing[@]}"
}

# prefer PACKAGE...: installs those that this system offers, and goes on without the others.
prefer() {
  local missing package
  mapfile -t missing < <(absent "$@")
  ((${#missing[@]})) || return 0
  if prepare_to_install "${missing[@]}"; then
    for package in "${missing[@]}"; do apt_get install --no-install-recommends "$package" || true; done
  fi
  for package in $(absent "${missing[@]}"); do echo "dev: without $package, some tests or checks cannot run" >&2; done
}
