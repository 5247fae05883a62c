# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

need python3
PYTHONPATH=$root/tests/optimize/support PYTHONDONTWRITEBYTECODE=1 python3 - "$tools/ptx" <<'END'
import random, struct, subprocess, sys
from interpret import Machine

random.seed(1)
def number(bits):
    value = random.choice([random.randint(1, 99), random.random() * 2.0 ** random.randint(-12, 12)])
    return "0f" + struct.pack(">f", value).hex() if bits == 32 else "0d" + struct.pack(">d", value).hex()

for bits, other in (32, 64), (64, 32):
    forms = [f"{name}.rn.f{bits} %x0, A, B;" for name in ("add", "sub", "mul", "div")]
    forms += [f"{name}.f{bits} %x0, A;" for name in ("sqrt.rn", "rcp.rn", "neg")]
    forms += [f"mov.b32 %i0, N; cvt.rn.f{bits}.{kind} %x0, %i0;" for kind in ("s32", "u32")]
    forms += [f"mov.f{other} %y0, C; {'cvt.rn.f32.f64' if bits == 32 else 'cvt.f64.f32'} %x0, %y0;"]
    cases = [form.replace("N", str(random.getrandbits(32))).replace("A", number(bits)).replace("B", number(bits))
             .replace("C", number(other)) + f" st.global.f{bits} [%p0+{8 * i}], %x0;" for i, form in enumerate(forms * 100)]
    open("in.ptx", "w").write(f""".version 8.0 .target sm_90 .address_size 64
        .entry run(.param .u64 out) {{ .reg .f{bits} %x<1>; .reg .f{other} %y<1>; .reg .b32 %i<1>; .reg .b64 %p<1>;
          ld.param.u64 %p0, [out]; {" ".join(cases)} ret; }}""")
    before, after = (subprocess.check_output([sys.argv[1], "pass", name, "in.ptx"], text=True) for name in ("none", "simplify"))
    assert ".rn." not in after
    assert Machine(before).run("run", 1, 2 * len(cases)) == Machine(after).run("run", 1, 2 * len(cases)), bits
END
