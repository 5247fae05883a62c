#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/lib.sh"

compile() { succeeds cuweld -v --arch 90 g++ -c a.cu "$@"; }
uncached() { compile "${@:2}"; says "a.cu is not cached: " "$1"; }
echo 'int x;' >a.cu
compile
compile
says 'object from the cache'

CUDAFE_FLAGS=' ' uncached 'CUDAFE_FLAGS is set'
printf '#!/bin/sh\nexec "%s" "$@"\n' "$(command -v g++)" >g++
chmod +x g++
uncached 'is not GCC or clang itself' -Xnvcc -ccbin="$PWD/g++"
uncached 'the host compiler is given -Wa,-I.' -Wa,-I.
printf '#define NAME "local.h"\n#if __has_include(NAME)\n#endif\n' >a.cu
uncached 'names a header by a macro'
echo data >blob
echo 'asm(".pushsection .rodata; .incbin \"blob\"; .popsection");' >a.cu
uncached 'has the assembler read a file'

# A new header hides one that only a system header asks for.
mkdir -p first/bits
echo 'int x;' >a.cu
compile -Ifirst
printf '#include_next <bits/wordsize.h>\n#warning hidden\n' >first/bits/wordsize.h
compile -Ifirst
says_not 'from the cache'
says hidden
