#!/usr/bin/env bash
# Times the compiler on files that use gpux, beside one that includes only the standard library and Boost.Outcome.
#
# usage, in the source root: headers.sh [FLAG...]    (default: -O2; CXX and CUDA_HOME are heeded)
set -euo pipefail
export LC_ALL=C

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
compiler=("${CXX:-g++}" -std=c++20 -Iinclude -isystem "${CUDA_HOME:-/usr/local/cuda}/include" "${@:--O2}")

# seconds ARG...: the processor time of one compilation.
seconds() {
  local TIMEFORMAT='%U %S'
  { time "${compiler[@]}" -c -o "$scratch/out.o" "$@" 2>&3; } 3>&2 2>"$scratch/time"
  awk '{ print $1 + $2 }' "$scratch/time"
}

# row TITLE ARG...
row() {
  local taken
  taken=$(seconds "${@:2}")
  : "${yardstick:=$taken}"
  awk -v title="$1" -v taken="$taken" -v yardstick="$yardstick" \
    'BEGIN { printf "| %s | %.1f | %.1f |\n", title, taken, taken / yardstick }'
}

including() {
  printf '#include <%s>\n' "$@" >"$scratch/file.cpp"
  echo "$scratch/file.cpp"
}

mapfile -t standard < <(grep -rhoP '^#include <\K[a-z_]+(?=>)' include | sort -u)

echo '| file | seconds | ratio |'
echo '|---|---|---|'
row 'the standard headers that gpux uses, and Outcome' "$(including "${standard[@]}" boost/outcome/basic_result.hpp)"
row 'includes the public templates' "$(including gpux/platform.hpp)"
if "${compiler[@]}" -E "$(including cuda.h)" &>/dev/null; then
  row 'includes the CUDA backend' "$(including gpux/cuda.hpp)"
  row 'includes the CUDA backend, precompiled' -DGPUX_PRECOMPILED "$(including gpux/cuda.hpp)"
  row 'saxpy on CUDA' -DGPUX_BACKEND_CUDA examples/saxpy.cpp
  row 'saxpy on CUDA, precompiled' -DGPUX_BACKEND_CUDA -DGPUX_PRECOMPILED examples/saxpy.cpp
fi
row 'saxpy on the host' examples/saxpy.cpp
row 'saxpy on the host, precompiled' -DGPUX_PRECOMPILED examples/saxpy.cpp

"${compiler[@]}" -DGPUX_PRECOMPILED -xc++-header "$(including gpux/gpux.hpp)" -o "$scratch/file.cpp.gch"
row 'the same, with a precompiled header too' -DGPUX_PRECOMPILED -Winvalid-pch -include "$scratch/file.cpp" examples/saxpy.cpp
