#!/usr/bin/env bash
# These are promises: add to the lists, and never take from them.
. "$(dirname "$0")/../support/lib.sh"

# Each option is handed to the links under it in its variable, which is also read.
while read -r option variable; do
  cuweld "$option" env >out
  tr -d "\"' " <out | grep -xF "$variable" || die "$option does not set $variable"
done <<'END'
--arch=90a CUWELD_ARCH=sm_90a
--cuda-home=/opt/cuda CUWELD_CUDA_HOME=/opt/cuda
-O CUWELD_OPTIMIZE=1
--strategy=auto CUWELD_STRATEGY=auto
--strategy=lto CUWELD_STRATEGY=lto
--strategy=ptx CUWELD_STRATEGY=ptx
--strategy=plain CUWELD_STRATEGY=plain
--relink CUWELD_RELINK=1
--dlto CUWELD_DLTO=1
--guard-fpe CUWELD_GUARD_FPE=1
-Xnvlink=-w CUWELD_XNVLINK=-w
-Xptxas=-v CUWELD_XPTXAS=-v
-Xnvcc=-G CUWELD_XNVCC=-G
--no-cache CUWELD_NO_CACHE=1
--diagnostics-format=text CUWELD_DIAGNOSTICS_FORMAT=text
--diagnostics-format=json CUWELD_DIAGNOSTICS_FORMAT=json
-v CUWELD_VERBOSE=1
--verbose CUWELD_VERBOSE=1
END
CUWELD_CACHE_DIR=$PWD/elsewhere fails cuweld doctor no-such-compiler
says "$PWD/elsewhere"
succeeds cuweld --version
succeeds cuweld -h

# takes SUBCOMMAND OPTION...: options are read in order, so --help is answered only if all are known.
takes() { succeeds cuweld "$@" --help; says "usage: cuweld $1"; }
fails cuweld inspect --no-such-option --help
takes dlink -o a.o --output-file a.o -L . --library-path . -l a --library a -arch sm_90 \
  --gpu-architecture sm_90 -code sm_90 --gpu-code sm_90 -gencode x --generate-code x -dlto \
  --dlink-time-opt -lto -dlink -ccbin g++ -Xcompiler -fPIC -std c++17 -I . -include a.h
takes explain --why a --json --dot --commands
takes inspect --summary --symbols --kernels --kernel a --gpu 90 --diff --sort name --filter a \
  --min stack=1 --arch 90 --embedded --json
takes fft --arch 90 --CUDA_ARCHITECTURES all
takes doctor --json
takes cache --clear --json
CUWELD_CACHE_SIZE=3K succeeds cuweld cache
says '3.0 KiB'
