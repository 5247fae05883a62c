#!/usr/bin/env bash
# Kernels are paired across builds, file-local ones too.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

sample before.o -dc -arch=sm_90
sample after.o -dc -arch=sm_90 -DTILE=200
succeeds cuweld inspect --diff before.o after.o
says 'changed sm_90  tiled(float*)' '400 -> 800 (+400)' 'added   sm_90  new_one()' 'removed sm_90  old_one()' \
  '1 changed, 1 added, 1 removed, 7 unchanged'
same "$(cuweld inspect --diff --json before.o after.o | jq -c '[.diff.changes[] | [.change, .before.shared, .after.shared]]')" \
  '[["added",null,0],["changed",400,800],["removed",0,null]]'

head -c 3000 after.o >cut.o
fails cuweld inspect --diff before.o cut.o
says_not removed
