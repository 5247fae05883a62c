#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
name=$(printf 'x%.0s' {1..200}).o
host "${name%.o}" <<<'static int nothing;'
for _ in {1..12000}; do echo "$name"; done >line
links_quietly main.o -Wl,@line ker.o libdev.a
