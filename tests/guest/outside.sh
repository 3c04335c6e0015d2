# shellcheck shell=bash
# Leaves the checkout, which is $root, for a temporary folder with a space in its path and a kernel in it.
set -euo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR

root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
outside=$(mktemp -d -t 'gpux guest.XXXXXX')
trap 'rm -rf "$outside"' EXIT
cd "$outside"
cp "$root/examples/saxpy.ptx" .
export GPUX_CACHE_DIR=$outside/cache
