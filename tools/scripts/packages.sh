# shellcheck shell=bash
# Installs what ./dev needs on Debian and Ubuntu, and names it elsewhere.

has_header() { "${CXX:-c++}" -std=c++20 -E -x c++ - <<<"#include <$1>" &>/dev/null; }

# Looks for the thing itself rather than its Debian package, so that a copy from any source will do.
is_present() {
  case $1 in
    g++) command -v "${CXX:-c++}" ;;
    ninja-build) command -v ninja ;;
    clang-19) command -v clang++-19 ;;
    libboost-dev) has_header boost/outcome/config.hpp ;;
    libcli11-dev) has_header CLI/Version.hpp ;;
    doctest-dev) has_header doctest/doctest.h ;;
    libbenchmark-dev) has_header benchmark/benchmark.h ;;
    ocl-icd-opencl-dev) has_header CL/opencl.hpp && pkg-config --exists OpenCL ;;
    pocl-opencl-icd) grep -rqs pocl "${OCL_ICD_VENDORS:-/etc/OpenCL/vendors}" ;;
    libclang-rt-19-dev) clang++-19 -fsanitize=address -x c++ - -o /dev/null <<<'int main() {}' ;;
    python3-venv) python3 -c 'import ensurepip' ;;
    *) command -v "$1" ;;
  esac &>/dev/null
}

# require PACKAGE...
require() {
  local missing=() sudo=() package
  for package in $(printf '%s\n' "$@" | sort -u); do
    is_present "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  ((EUID == 0)) || sudo=(sudo)
  if ! command -v apt-get >/dev/null; then
    echo "dev: install your system's equivalents of these Debian packages, then try again: ${missing[*]}" >&2
    exit 1
  elif ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "dev: as root, run this, then try again: apt-get update && apt-get install ${missing[*]}" >&2
    exit 1
  fi
  echo "dev: installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2 || echo "dev: apt-get update failed; trying the package lists at hand" >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}
