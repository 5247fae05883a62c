#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

basics
solo
dlink theirs.o solo.o dev.o
dlink ours.o ker.o dev.o
main_of run_ker run_solo
whole_line -shared solo.o dev.o theirs.o -o libsolo.so
"${line[@]}"

# The program's stub would get the library's call for dev.o, which both hold.
whole_line main.o ker.o dev.o ours.o -lsolo -o app
"${line[@]}"
registers ./app
if grep -q solo registered; then die 'the plain link has no fault to mend'; fi
mended "that library's kernels would stay unregistered" main.o ker.o dev.o ours.o -lsolo
has_registered 'kernel _Z4soloPi 1' 'kernel _Z3kerPi 2'
same "$(images app)" "$(images ours.o)"

whole_line -shared -Wl,-Bsymbolic solo.o dev.o theirs.o -o libsolo.so
"${line[@]}"
stands_quietly main.o ker.o dev.o ours.o -lsolo
