#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

umask 0
counting_toolkit "stat -c %a '$TMPDIR'/cuweld-* >'$PWD/mode'"
mkdir home
HOME=$PWD/home XDG_CACHE_HOME='' CUWELD_CACHE_DIR='' dlink
same "$(cat mode)" 700
same "$(stat -c %a home/.cache/cuweld)" 700

# What the user asked for follows their umask.
umask 027
app
same "$(stat -c %a made/app)" 750
leaves app link.o
