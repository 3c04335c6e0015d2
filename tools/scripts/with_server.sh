#!/usr/bin/env bash
# Runs a command against a fresh server on loopback, which ends with it. The server's log is shown if either fails.
# usage: with_server.sh GPUX [SERVE_FLAG...] -- COMMAND [ARG...]
set -euo pipefail

serve=("$1" serve --listen 127.0.0.1:0)
shift
while [[ $1 != -- ]]; do
  serve+=("$1")
  shift
done
shift

GPUX_TOKEN=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
export GPUX_TOKEN
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkfifo "$folder/ready"

# However this script ends, the kernel then stops the server.
setpriv --pdeathsig TERM "${serve[@]}" >"$folder/ready" 2>"$folder/log" </dev/null &
server=$!

status=0
if read -r line <"$folder/ready"; then
  GPUX_SERVER=${line#listening on } "$@" || status=$?
  kill -TERM "$server" || true
  wait "$server" || status=$?
else
  # The command may lack what the server lacked, such as a GPU, and report itself as skipped.
  GPUX_SERVER='the server did not start' "$@" || status=$?
  ((status == 77)) || status=1
fi
((status == 0 || status == 77)) || tail -n 20 "$folder/log" >&2
exit "$status"
