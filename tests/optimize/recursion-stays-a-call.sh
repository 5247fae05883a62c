# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

# program BODY: a kernel that calls `outer`, which has this body and calls the recursive `inner`.
program() {
  ptx_file program <<END
.func inner() { .reg .pred p; .reg .b32 r; mov.u32 r, %clock; setp.eq.u32 p, r, 0; @p ret; call inner; ret; }
.func outer() { $1 call inner; ret; }
.visible .entry kernel() { call outer; ret; }
END
  succeeds cuweld dlink -O -v program.ptx -o linked.o
}

# ptxas gets some whole programs with recursion wrong.
program ''
image ptx '1 call inlined.*then linked'

# Inlined frames add up, and the stack that a recursive program has asked for is all there is.
program '.local .align 4 .b8 frame[512]; .reg .b64 a; mov.u64 a, frame; st.u64 [a], a;'
says_not '1 call inlined'
