#!/usr/bin/env bash
# Compiles two libraries with nothing but an include path, joins them in every way, and runs each program.
# usage: libraries.sh COMPILER [FLAG...]
# shellcheck source=tests/guest/outside.sh
source "$(dirname "$0")/outside.sh"

cp -r "$root/include" "$root"/tests/guest/libraries/* .
"$@" -fPIC "-I$PWD/include" -c main.cpp owner.cpp user.cpp
"$@" -shared owner.o -o libowner.so
"$@" -shared user.o -o libuser.so

"$@" main.o owner.o user.o -o source-files
"$@" main.o -Wl,--no-as-needed ./libowner.so ./libuser.so -o shared-libraries
"$@" main.o -o plug-ins
"$@" main.o owner.o -o program-and-plug-in
for program in source-files shared-libraries plug-ins program-and-plug-in; do
  echo "== $program"
  "./$program"
done
