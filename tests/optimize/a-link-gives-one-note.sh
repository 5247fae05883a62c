# shellcheck shell=bash disable=SC2119
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

real=(-gencode 'arch=compute_90,code=sm_90')
calling_file
called_file "${real[@]}"
succeeds cuweld dlink -O main.o step.o -o linked.o
same "$(wc -l <out)" 2
says 'note:' 'advance(Pair&)' 'step.o has no PTX for sm_90' 'fix:'

# Five more images, each with a module that is not understood.
for n in 1 2 3 4 5; do
  ptx_file "odd$n" <<<".func f$n() { .reg .b32 r; shl.b32 r, r, 8 / 2; ret; } .visible .entry k$n() { call f$n; ret; }"
done
succeeds cuweld dlink -O main.o step.o odd?.ptx -o linked.o
same "$(grep -c note: out) $(wc -l <out)" '1 5'
says 'and 3 more'
cuweld explain dlink -O main.o step.o odd?.ptx -o linked.o >out 2>/dev/null
says 'advance(Pair&)' 'odd1.ptx is linked as it is' 'odd5.ptx is linked as it is'
