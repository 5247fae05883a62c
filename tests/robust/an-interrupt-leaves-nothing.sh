#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

# Each slow step has a child of its own, which ignores the polite signals.
slow="(trap '' INT TERM HUP; exec sleep 300) & echo \$PPID \$\$ \$! >'$PWD/started.new'; mv '$PWD/started.new' '$PWD/started'; wait"
set -m

# interrupt SIGNAL group|cuweld COMMAND...
interrupt() {
  local status=0 pids
  rm -f started
  "${@:3}" 2>out &
  soon test -e started
  read -ra pids <started
  same "$(stat -c %a tmp/cuweld-*)" 700
  if [ "$2" = group ]; then kill "-$1" -- "-$!"; else kill "-$1" "${pids[0]}"; fi
  wait $! || status=$?
  [ $status != 0 ]
  for pid in "${pids[@]}"; do soon is_gone "$pid"; done
  leaves
}

linker_that "echo half >\"\$output\"; ${slow/\(trap \'\' INT TERM HUP;/(trap - INT;}"
interrupt INT group cuweld g++ -B linker main.o ker.o dev.o -o made/app
linker_that "echo half >\"\$output\"; $slow"
interrupt TERM cuweld app -B linker

counting_toolkit "trap '' INT TERM HUP; $slow"
interrupt INT group cuweld --no-cache dlink ker.o dev.o -o made/link.o
interrupt HUP cuweld dlink
