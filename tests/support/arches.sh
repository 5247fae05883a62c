# shellcheck shell=bash
# For the tests of links whose files were compiled for different GPUs.
# shellcheck source=tests/support/modules.sh
. "$(dirname "${BASH_SOURCE[0]}")/modules.sh"

# gen ARCH...: prints nvcc's options for machine code alone or, with CODE=lto, for LTO-IR alone.
gen() { for arch; do echo "-gencode=arch=compute_$arch,code=${CODE:-sm}_$arch"; done; }

# kernel NAME ARCH... [<<<SOURCE]: compiles NAME.o, whose kernel NAME stores VALUE, a macro that the
# source must define. Its run_NAME() returns that value on a GPU that the kernel has code for.
kernel() {
  local name=$1 options
  shift
  mapfile -t options < <(gen "$@")
  dc "$name" "${options[@]}" <<END
#include "run.cuh"
$(cat)
extern "C" __global__ void $name(int *out) { *out = VALUE; }
extern "C" int run_$name() { RUN($name); }
END
}

# serves PROGRAM 'ARCH: KERNEL...'...: checks that exactly these kernels have code for each
# architecture, not counting any with a C++ name. With a GPU the program is then run, and must
# succeed.
serves() {
  local program=$1 found
  shift
  registers "$program"
  ! grep '^FAULT' registered | grep -v ' lacks ' >&2 || die "faults in $program"
  found=$(awk '$1 == "image" { arches[$2] = $0 } $1 == "kernel" && $2 !~ /^_/ { image[$2] = $3 } $3 == "lacks" { lacks[$2, $4] = 1 }
    END { for (name in image) for (i = split(arches[image[name]], list); i > 2; i--) {
      sub(/[af]$/, "", list[i]); if (!((list[i], name) in lacks)) print substr(list[i], 4), name } }' registered |
    sort -u -k1,1n -k2 | awk '$1 != last { printf "%s%s:", last ? "; " : "", $1; last = $1 } { printf " %s", $2 }')
  same "$found" "$(printf '%s; ' "$@" | sed 's/; $//')"
  if has_gpu; then succeeds "$program"; fi
}
