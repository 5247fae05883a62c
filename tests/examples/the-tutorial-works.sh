#!/usr/bin/env bash
# Follows docs/tutorial.md. A word after a block's language says when the block applies: `gpu`,
# `no-gpu`, `gain` (if `tune` found one, which it may not on a busy GPU), or `setup`.
. "$(dirname "$0")/../support/lib.sh"

need python3 nvcc
page=$root/docs/tutorial.md

# The set-up runs in a clone that is already built, so its `make` is left out.
mkdir -p clone/build
ln -s "$root/scripts" "$root/examples" clone
ln -s "$build/bin" clone/build
cd clone
eval "$(sed -n '/^```sh setup/,/^```$/p' "$page" | grep -vE '^(```|make$)')"
cp -r . "$work/files"
cd "$work"

# The kernel on the page is the project's.
same "$(sed -n '/^__global__ void advance/,/^}/p' "$page")" "$(sed -n '/^__global__ void advance/,/^}/p' files/main.cu)"

machine=no-gpu
if has_gpu; then machine=gpu; fi
# Sizes depend on the toolkit, so they are masked. Of a run on the GPU, only the result is compared.
python3 - "$page" $machine >steps.md <<'END'
import re, sys
page, machine = sys.argv[1:]
for kind, body in re.findall(r"^```console ?(\S*)\n(.*?)^```", open(page).read(), re.M | re.S):
    if kind not in ("", machine) and (kind, machine) != ("gain", "gpu"):
        continue
    print("```console")
    for line in body.splitlines():
        if line.startswith("$ "):
            print("$ [ -e app.tuning ] || exit 0; " + line[2:] if kind == "gain" else line)
        elif kind in ("", "no-gpu"):
            print(re.sub(r"[-+]?\b\d[\d.]*( [kM]B)?", "...", line))
        elif kind == "gpu" and line.startswith("the first body"):
            print(line)
    print("```")
END
succeeds python3 "$root/tests/support/pages.py" steps.md
says 'ran steps.md: cuweld -O make' 'ran steps.md: ./app' 'ran steps.md: cuweld tune' 'ran steps.md: cuweld shrink'

cd page
succeeds cuweld inspect --diff --arch 90 plain app
grep -qE 'stack +[0-9]+ -> 0 ' out
works ./plain
result=$(head -n 1 out)
for program in app shrunk/app tuned/app; do
  [ $program != tuned/app ] || [ -e app.tuning ] || continue
  works ./$program
  same "$(head -n 1 out)" "$result"
done
