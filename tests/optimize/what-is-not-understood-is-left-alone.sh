# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

ptx_file kernel <<'END'
.extern .func (.param .b32 result) callee(.param .b32 argument);
.visible .entry kernel(.param .u64 out) {
  .reg .b32 value; .reg .b64 address;
  .param .b32 a; .param .b32 r;
  st.param.b32 [a], 8;
  call.uni (r), callee, (a);
  ld.param.b32 value, [r];
  ld.param.u64 address, [out];
  st.u32 [address], value;
}
END
callee_with() {
  ptx_file callee <<END
${2:-}
.visible .func (.param .b32 result) callee(.param .b32 argument) {
  .reg .b32 value;
  ld.param.b32 value, [argument];
  $1
  st.param.b32 [result], value;
  ret;
}
END
}
link() { succeeds cuweld dlink -O -v kernel.ptx callee.ptx -o linked.o; }

# Inline assembly's scopes are followed, labels and hidden names included.
callee_with '{ .reg .b32 value; mov.b32 value, 1; bra END; END: } { bra END; mov.b32 value, 2; END: }'
link
image ptx '1 call inlined'
"$tools/ptx" optimize kernel.ptx callee.ptx >out
grep -qE 'mov.b32 [^,]*, 8;' out
says_not ', 1;' ', 2;'

callee_with '{ .reg .b64 stack; alloca.u64 stack, 16; }'
link
image plain 'no call could be inlined'
says 'left as it is' alloca.u64

callee_with 'shl.b32 value, value, 8 / 2;'
link
image plain 'callee.ptx is linked as it is: line 8'
says 'note:'

callee_with 'novel.b32 value, value;'
"$tools/ptx" optimize kernel.ptx callee.ptx >out 2>&1
says 'inlined 0' 'novel.b32 value, value;'

# A fault of the user's is reported as it is without -O.
fails cuweld dlink -O kernel.ptx -o linked.o
says callee undefined
says_not note:
