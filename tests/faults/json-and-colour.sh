#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need jq python3
basics
fails cuweld --diagnostics-format=json dlink ker.o -o link.o
same "$(jq -r '[.severity, .code, (.details | length)] | join(" ")' out | sort -u)" 'error undefined-symbol 1'

on_terminal() { python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' env TERM=xterm "$@" cuweld dlink ker.o -o link.o >out; }
on_terminal NO_COLOR=
says $'\e[1;31merror'
on_terminal NO_COLOR=1
says_not $'\e'
fails cuweld dlink ker.o -o link.o
says_not $'\e'
