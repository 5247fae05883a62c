# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

need python3
PYTHONPATH=$root/tests/optimize/support PYTHONDONTWRITEBYTECODE=1 python3 - "$tools/ptx" <<'END'
import itertools, random, subprocess, sys
from interpret import Machine

random.seed(1)
for kind, operation in itertools.product(["u32", "s32", "u64", "s64"], ["div", "rem"]):
    bits = int(kind[1:])
    top = 2 ** (bits - 1)
    divisors = [*range(1, 20), 641, 1000, top // 2, top // 2 + 1, top - 1,
                *(random.getrandbits(random.randint(5, bits - 2)) + 1 for _ in range(20))]
    # The dividends are in memory, so that they are not folded too.
    cases = [(a % 2**bits, b) for b in divisors
             for a in (b - 1, b, -b, -1, top - 1, top, (top - 1) // b * b - 1, (2 * top - 1) // b * b - 1, -(top // b * b) + 1)]
    calls = "".join(f"""{{ .param .b{bits} a; .param .b{bits} b; .param .b{bits} r;
        ld.global.{kind} %x0, [dividends+{8 * i}]; st.param.{kind} [a], %x0; st.param.{kind} [b], {b};
        call (r), divide, (a, b); ld.param.{kind} %x0, [r]; st.global.{kind} [%p0+{8 * i}], %x0; }}"""
                    for i, (_, b) in enumerate(cases))
    open("in.ptx", "w").write(f""".version 8.0 .target sm_90 .address_size 64
        .global .align 8 .u64 dividends[{len(cases)}] = {{{", ".join(str(a) for a, _ in cases)}}};
        .func (.param .b{bits} r) divide(.param .b{bits} a, .param .b{bits} b) {{
          .reg .b{bits} %x<2>; ld.param.{kind} %x0, [a]; ld.param.{kind} %x1, [b];
          {operation}.{kind} %x0, %x0, %x1; st.param.{kind} [r], %x0; ret; }}
        .entry run(.param .u64 out) {{ .reg .b{bits} %x<1>; .reg .b64 %p<1>; ld.param.u64 %p0, [out]; {calls} ret; }}""")
    before, after = (subprocess.check_output([sys.argv[1], mode, "in.ptx"], text=True) for mode in ("print", "optimize"))
    assert f"{operation}.{kind}" not in after
    assert Machine(before).run("run", 1, 2 * len(cases)) == Machine(after).run("run", 1, 2 * len(cases)), kind
END
