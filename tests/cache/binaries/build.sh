#!/bin/sh
# Rebuilds the binaries in this folder. Needs CUDA 13 on the PATH, and a ptxas of CUDA 12 as the argument.
set -eu
old_ptxas=$(realpath "$1")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

../../../dev ptx "$PWD/kernels.cu"
ptxas -arch sm_90 kernels.ptx -o "$work/90"
ptxas -arch sm_90a -c kernels.ptx -o "$work/90a"
"$old_ptxas" -arch sm_80 kernels.ptx -o "$work/80"
ptx=--image3=kind=ptx,sm=75,file=kernels.ptx
fatbinary -64 --create zstd.fatbin --compress-all --compress-mode size "$ptx" \
  --image3=kind=elf,sm=80,file="$work/80" --image3=kind=elf,sm=90,file="$work/90"
fatbinary -64 --create lz4.fatbin --compress-all --compress-mode speed "$ptx" --image3=kind=elf,sm=90a,file="$work/90a"
ptxas -arch sm_90 shapes.ptx -o shapes.cubin
