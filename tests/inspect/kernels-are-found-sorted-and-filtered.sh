#!/usr/bin/env bash
# The table's options, and the names that --kernel takes.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

sample sample.o -c -arch=sm_90
names() { query '[.kernels[].name | sub("[(<].*"; "")] | join(",")' "$@" sample.o; }

same "$(names --kernels)" 'doubles,floats,hidden,large,old_one,plain,stacked,tiled,void shapes::generic'
[[ $(names --sort shared) == tiled,doubles,* && $(names --sort parameters) == large,plain,* ]]
same "$(names --min stack=200) $(names --filter 'l*s(') $(names --filter 'char,')" 'stacked doubles,floats large,void shapes::generic'
same "$(names --arch 80)" ''
for name in generic shapes::generic 'generic<int,short,double>'; do
  same "$(names --kernel "$name")" 'void shapes::generic'
done
same "$(names --kernel _Z6floatsPffS_fS_) $(names --kernel 'hidden(int *)')" 'floats hidden'

fails cuweld inspect --kernel float sample.o
says 'no kernel is named'
for mistake in '--sort size' '--min stack' '--min stack=x' '--gpu hopper' --diff; do
  status=0
  # shellcheck disable=SC2086
  cuweld inspect $mistake sample.o >out 2>&1 || status=$?
  same $status 2
done
