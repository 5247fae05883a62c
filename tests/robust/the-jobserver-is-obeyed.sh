#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

need make
arches=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_86,code=sm_86' -gencode 'arch=compute_90,code=sm_90')
solo "${arches[@]}"
counting_toolkit "echo 1 >>'$PWD/steps'; sleep 0.4; echo -1 >>'$PWD/steps'"
link=(cuweld --no-cache dlink solo.o -o)
two=$(($(nproc) > 1 ? 2 : 1))

# at_once COMMAND...: the most nvlinks that ran together.
at_once() {
  : >steps
  succeeds "$@"
  says_not jobserver
  awk '(now += $1) > most { most = now } END { print most }' steps
}

printf 'marked other:\n\t+%s $@.o\nplain:\n\t%s $@.o\n' "${link[*]}" "${link[*]}" >Makefile
same "$(at_once make -j2 marked)" $two
same "$(at_once make -j2 marked other)" 2
same "$(at_once make -j1 marked)" 1
# Before 4.4, make hides the jobserver from a recipe with no '+', which then has its one job.
[ "$(at_once make -j2 plain)" -le 2 ]
same "$(MAKEFLAGS='-j8 --jobserver-auth=97,98' at_once "${link[@]}" closed.o)" 1

mkfifo fifo
exec 3<>fifo
for style in "auth=fifo:$PWD/fifo" auth=3,3 fds=3,3; do
  export MAKEFLAGS="-j8 --jobserver-$style"
  same "$(at_once "${link[@]}" none.o)" 1
  printf x >&3
  same "$(at_once "${link[@]}" one.o)" $two
  read -rt 5 -n 1 token <&3
  same "$token" x
  ! read -rt 0 <&3 || die 'a token too many'
done
