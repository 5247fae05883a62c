#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

walker
gcc walker.c -o app
cp app original
chmod 750 app
ln -s app link

succeeds cuweld shrink app --dry-run --json
[ ! -e shrunk ]
mv out dry.json
CUWELD_CUDA_HOME=/nowhere PATH=/nowhere succeeds "$build/bin/cuweld" shrink app
says ' MB -> ' 'device code' 'in shrunk/app'
same "$(stat -c %a shrunk/app)" 750
python3 - "$(size_of app)" "$(size_of shrunk/app)" <<'END'
import json, sys
(file,) = json.load(open("dry.json"))["files"]
assert [file["size_before"], file["size_after"]] == [int(size) for size in sys.argv[1:]], file
assert file["changed"] and file["output"] is None and file["device_code_after"] < file["device_code_before"]
END

# The cache, and the number of threads, change nothing.
succeeds cuweld cache
says_not 'hits      0'
succeeds taskset -c "$(taskset -pc $$ | sed -E 's/.*: ([0-9]+).*/\1/')" cuweld shrink --no-cache app -o alone
cmp alone shrunk/app

for output in app link . ./; do
  fails cuweld shrink app -o $output
  says 'only --in-place'
done
fails cuweld shrink app shrunk/app -o both
says 'two inputs'
fails cuweld shrink app -o missing/app
says 'cannot write missing/app'
fails cuweld shrink app --gpu 9x
cmp app original

# One bad file does not stop the others, and leaves nothing.
head -c 500000 app >short
cp shrunk/app broken
printf 'ruin' | dd of=broken bs=1 seek="$(LC_ALL=C grep -obUaP '\x28\xb5\x2f\xfd' broken | head -n 1 | cut -d: -f1)" conv=notrunc status=none
fails cuweld shrink short walker.c absent broken app /bin/true -o several
says 'short is damaged or cut off' 'walker.c is no program' 'cannot read absent' 'does not unpack' 'no device code'
same "$(cd several && echo * .cuweld*)" 'app true .cuweld*'
cmp several/true /bin/true

succeeds cuweld shrink --in-place link
[ -L link ]
cmp app shrunk/app
