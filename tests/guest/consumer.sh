#!/usr/bin/env bash
# Builds and runs consumer/ as a user would.
# usage: consumer.sh git|archive|pkg-config|cmake BACKEND header-only|precompiled [MESON_OPTION...]
#
# GPUX_BUILD is a finished build of gpux, whose command serves the remote backend. With the option --reuse, that build is
# installed too, and the consumer chooses the backend itself.
# shellcheck source=tests/guest/outside.sh
source "$(dirname "$0")/outside.sh"
way=$1 backend=$2 form=$3
shift 3
options=("-Ddefault_backend=$backend" "$@")
[[ $form == header-only ]] || options+=(-Dprecompiled=true)

export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@localhost
unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE

# Makes gpux/, a repository of the tree as it is now, committed or not, and whether or not it came with one.
snapshot() {
  git init -q gpux
  git -C gpux --work-tree="$root" add --all
  git -C gpux commit -q -m 'The tree under test'
  git -C gpux reset -q --hard
}

wrap_git() {
  printf '[wrap-git]\nurl = file://%s\nrevision = head\n' "$PWD/gpux"
}

wrap_archive() {
  meson setup packaging gpux --auto-features=disabled >&2
  meson dist -C packaging --no-tests --formats gztar >&2
  local archive=("$PWD"/packaging/meson-dist/*.tar.gz)
  local name=${archive[0]##*/}
  printf '[wrap-file]\ndirectory = %s\nsource_filename = %s\n' "${name%.tar.gz}" "$name"
  printf 'source_url = file://%s\nsource_hash = %s\n' "${archive[0]// /%20}" "$(cut -c-64 "${archive[0]}.sha256sum")"
}

# Everything that Meson looked for, and every program that it would build or run, must be expected.
check_needs() {
  local allowed='boost|threads|dl|gpux' sought programs
  [[ $backend != remote ]] || allowed+='|openssl'
  sought=$(grep -iE '^(gpux\| )?((run-time|build-time) dependency|dependency|program|library|has header) ' setup.log)
  grep -qi boost <<<"$sought"
  if grep -viE "dependency ($allowed) |skipped: feature" <<<"$sought"; then return 1; fi
  if [[ $backend != cuda ]] && grep -E 'cuda(Typedefs)?\.h>' build/meson-logs/meson-log.txt; then return 1; fi
  programs=$(meson introspect build --targets | grep -o '"type": "executable"')
  [[ $(wc -l <<<"$programs") == 1 && $(meson introspect build --tests) == '[]' ]]
}

build_with_subproject() {
  snapshot
  mkdir app/subprojects
  { "wrap_$way" && printf '[provide]\ndependency_names = gpux\n'; } >app/subprojects/gpux.wrap
  meson setup build app --force-fallback-for=gpux -Ddebug=false "${options[@]/#-D/-Dgpux:}" | tee setup.log
  check_needs
  ninja -C build
}

# Leaves gpux in $prefix, which is not where it was configured to be.
install_and_move() {
  local built=packaging
  if [[ ${options[*]} == *--reuse* ]]; then
    built=$GPUX_BUILD
    export CXXFLAGS=-DGPUX_BACKEND_${backend^^}
  else
    meson setup "$built" "$root" --auto-features=disabled -Doptimization=0 "${options[@]}"
    ninja -C "$built"
  fi
  meson install -C "$built" --no-rebuild --quiet --destdir "$PWD/staged"
  prefix="$PWD/moved here"
  mv "$(find staged -path '*/include/gpux' -printf '%h/..' | xargs -0 realpath)" "$prefix"
  PKG_CONFIG_PATH=$(find "$prefix" -name gpux.pc -printf %h)
  export PKG_CONFIG_PATH LD_LIBRARY_PATH=${PKG_CONFIG_PATH%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

build_with_pkg_config() {
  install_and_move
  mkdir build
  # pkg-config escapes spaces, which xargs undoes.
  pkg-config --cflags --libs gpux | xargs "${CXX:-c++}" -std=c++20 ${CXXFLAGS:+"$CXXFLAGS"} app/main.cpp -o build/app
}

build_with_cmake() {
  install_and_move
  cmake -S app -B build -G Ninja -Werror=dev "-DCMAKE_PREFIX_PATH=$prefix" \
    "-DWANTED_VERSION=$(pkg-config --modversion gpux)"
  ninja -C build
}

cp -r "$root/tests/guest/consumer" app
case $way in
  git | archive) build_with_subproject ;;
  *) "build_with_${way/-/_}" ;;
esac

launcher=()
[[ $backend != remote ]] || launcher=("$root/tools/scripts/with_server.sh" "$GPUX_BUILD/gpux" --backend host --)
printed=$("${launcher[@]}" build/app)
echo "$printed"
[[ $printed == "$backend $form 12 24 36" || ($backend == cuda && $printed == "cuda $form no_driver" && ! -e /dev/nvidiactl) ]]
