"""archive_graphs.py COUNT LINKER...: links random graphs of objects, archives and shared libraries,
and checks that cuweld chooses the archive members that each real linker does."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

NAMES = [f"s{i}" for i in range(14)]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def assemble(name, rng, defines, uses, main=False):
    lines = ['.section .note.GNU-stack,"",@progbits', ".data", f"marker_{name}: .quad 0"]
    for symbol in defines:
        form = rng.choices(["strong", "weak", "common"], [6, 2, 1])[0]
        if form == "common" and not name.startswith("so"):
            lines.append(f".comm {symbol},8,8")
        else:
            lines += [f".{'weak' if form == 'weak' else 'globl'} {symbol}", f".type {symbol},@object",
                      f".size {symbol},8", f"{symbol}: .quad 1"]
    for symbol in uses:
        if symbol not in defines:
            lines += [f".weak {symbol}"] * (rng.random() < 0.15) + [f".quad {symbol}"]
    if main:
        lines += [".text", ".globl main", "main: ret"]
    subprocess.run(["as", "-o", f"{name}.o"], input="\n".join(lines) + "\n", text=True, check=True)
    return f"{name}.o"


def random_object(name, rng):
    return assemble(name, rng, rng.sample(NAMES, rng.randint(1, 2)), rng.sample(NAMES, rng.randint(0, 2)))


def random_line(rng):
    pieces = []
    for a in range(rng.randint(3, 5)):
        Path(f"lib{a}.a").unlink(missing_ok=True)
        run("ar", "rcs", f"lib{a}.a", *(random_object(f"a{a}m{m}", rng) for m in range(rng.randint(2, 4))))
        pieces += [[f"lib{a}.a"]] * rng.choice([1, 1, 2])
    run("ld", "-shared", random_object("so", rng), "-o", "libso.so")
    pieces.append([rng.choice(["-Wl,--as-needed", "-Wl,--no-as-needed"]), "./libso.so"])
    rng.shuffle(pieces)
    pieces.insert(rng.randint(0, 2), [assemble("main", rng, [], rng.sample(NAMES, 3), main=True)])
    first = rng.randrange(len(pieces))
    last = rng.randrange(first, len(pieces))
    pieces[first:last + 1] = [["-Wl,--start-group"], *pieces[first:last + 1], ["-Wl,--end-group"]]
    return [word for piece in pieces for word in piece]


def main():
    compared = pulled = wrong = 0
    for seed in range(int(sys.argv[1])):
        line = random_line(random.Random(seed))
        for linker in sys.argv[2:]:
            command = ["gcc", f"-fuse-ld={linker}", *line, "solo.o", "-o", "app", "-Wl,--trace",
                       "-Wl,--allow-multiple-definition,--unresolved-symbols=ignore-all,--allow-shlib-undefined"]
            linked = run("cuweld", *command)
            if linked.returncode:
                sys.exit(f"seed {seed}: {' '.join(command)}\n{linked.stderr}")
            # Not every linker's trace names members, but each member leaves a marker in the output.
            real = set(re.findall(r"marker_(a\w+)", run("nm", "app").stdout))
            plan = json.loads(run("cuweld", "explain", "--json", *command).stdout)
            ours = set(re.findall(r"\((a\dm\d)\.o\)", " ".join(m["name"] for m in plan["members"])))
            traced = set(re.findall(r"[()](a\dm\d)\.o", linked.stdout))
            if ours != real or (linker != "mold" and traced and traced != ours):
                wrong += 1
                print(f"seed {seed}: {' '.join(command)}\n"
                      f"  only the linker: {sorted(real - ours)}; only cuweld: {sorted(ours - real)}")
            compared += 1
            pulled += len(real)
    assert pulled > 2 * compared, "the graphs take too few members to show anything"
    print(f"{compared - wrong} of {compared} links agree; they took {pulled} members")
    sys.exit(wrong)


main()
