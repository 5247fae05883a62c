#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

need python3
use_mock_gpu
write_model
two=(-gencode 'arch=compute_80,code=[sm_80,compute_80]' -gencode 'arch=compute_90,code=[sm_90,compute_90]')
hungry_kernels | whole step "${two[@]}"
g++ model.o step.o "${mock[@]}" -o app
cp app before

succeeds cuweld tune ./app
says '`./app` will run up to 40 times' 's left' 'SHARE' 'NOISE' 'step(double*)  48 registers' 'other(int*)    none'
same "$(tail -n 1 out)" '  tuned/app'
[ "$(wc -l <runs)" -le 40 ]
cmp app before
same "$(tuned/app)" 'right with 48 registers'
same "$(MOCK_GPU=80 tuned/app)" "$(MOCK_GPU=80 ./app)"
same "$(wc -c <tuned/app)" "$(wc -c <app)"
cuweld --tuning app.tuning g++ model.o step.o "${mock[@]}" -o linked 2>out
cmp linked tuned/app
same "$(cat out)" ''

# Another GPU adds to the file, and a field of the team's own stays.
sed -i 's/"registers"/"reviewed": "yes", &/' app.tuning
MOCK_GPU=80 cuweld tune --json --in-place --runs 20 ./app >report 2>out
python3 - <<'END'
import json
report, tuning = json.load(open("report")), json.load(open("app.tuning"))
step, other = report["kernels"]
assert report["gpu"] == "sm_80" and report["runs"] <= 20 and report["run"] == "./app"
assert step["change"] == {"registers": 48} and other["change"] is None and 0.8 < step["share"] < 0.86
assert 1.4 < step["before_ms"] / step["after_ms"] < 1.46 and 0 < step["noise"] < 0.01
assert [(entry["arch"], entry["registers"]) for entry in tuning["kernels"]] == [("sm_90", 48), ("sm_80", 48)]
assert tuning["kernels"][0]["reviewed"] == "yes"
END
same "$(registers_of app 80) $(registers_of app 90)" "48 $(registers_of before 90)"

rm -r tuned runs app.tuning
ALL_EQUAL=1 succeeds cuweld tune ./before
says 'Nothing was gained'
[ ! -e tuned ] && [ ! -e before.tuning ] && [ "$(wc -l <runs)" -le 21 ]
fails cuweld tune -o . ./before
says 'is an input'

# A copy in the default folder can be timed, since so few runs write nothing.
mkdir tuned
cp before tuned/app
succeeds cuweld tune --runs 1 tuned/app
says 'it takes 6 to confirm a gain' 'step(double*)'
fails cuweld tune tuned/app
says 'tuned/app is an input' 'fix: name another folder with -o'
