#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

need script
export TERM=xterm
# on_terminal NAME COMMAND: its output is in the file NAME.
on_terminal() { script -qec "$2" /dev/null >"$1" </dev/null; }
shown() { cp "$1" out; says "cuweld: $2"; [[ $(<out) == *$'\r\e[K' ]] || die "$1: the line was left"; }

app
linker_that 'sleep 3'
on_terminal host 'cuweld g++ -B linker main.o ker.o libdev.a -o made/app' &
waits=($!)
cuweld g++ -B linker main.o ker.o libdev.a -o made/piped 2>piped &
waits+=($!)
# A response file that is slow to come holds up cuweld's own work.
mkfifo slow
on_terminal own "CUWELD_NO_ADD_LIBRARIES=1 $build/libexec/cuweld/ld -shared -o made/slow.so @slow" &
waits+=($!)
(sleep 3; echo dev.o) >slow &
counting_toolkit 'sleep 3'
on_terminal tool 'cuweld dlink ker.o libdev.a -o made/link.o'
for pid in "${waits[@]}"; do wait "$pid"; done

shown host 'host link, '
shown own 'device link, '
shown tool 'nvlink, 0 of 1 done, '
same "$(cat piped)" ''
on_terminal quick 'cuweld dlink ker.o libdev.a -o made/link.o'
same "$(cat quick)" ''
