#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

# These names are a promise: add to the list, and never take from it.
promised=$(printf 'cuweld_%s\n' version link_{create,free,log,require,ltoir,finish,was_cached,cubin} \
  link_add_{source,source_file,header,name,file,data,option,fft} \
  link_{lowered_name,kernel,variable,launch,launch_with} | sort)
same "$(nm -D --defined-only "$build/lib/libcuweld.so" | awk '$2 != "A" { print $3 }' | sed -E 's/@@CUWELD_0\.[12]$//' | sort)" "$promised"
same "$(nm -g --defined-only "$build/lib/libcuweld.a" | awk 'NF == 3 { print $3 }' | sort)" "$promised"
same "$(grep -oE 'cuweld_[a-z_]+\(' "$root/include/cuweld.h" | tr -d '(' | sort -u)" "$promised"
# Fortran's one launch has optional arguments.
same "$(grep -oE "name='cuweld_[a-z_]+" "$root/include/cuweld.f90" | cut -c7- | sort)" "$(grep -vx cuweld_link_launch <<<"$promised")"

readelf -d "$build/lib/libcuweld.so" >out
says '[libcuweld.so.0]'
says_not libnv libcuda libcufft
nm -Du "$build/lib/libcuweld.so" >out
says_not ' exit' ' printf' ' puts' stderr stdout
gcc -std=c89 -pedantic -Werror -fsyntax-only -x c "$root/include/cuweld.h"
g++ -pedantic -Werror -fsyntax-only -x c++ "$root/include/cuweld.h"
