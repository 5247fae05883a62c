#!/usr/bin/env bash
# Native code, PTX or nothing; and kernels that nvcc drops as unused are no fault.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

need ld.lld
first
second -arch=sm_90
nvcc -arch=sm_90 -Xcompiler -fPIC -dlink first.o second.o -o link.o
link_with_host app main.o first.o second.o link.o
link_with_host stripped main.o first.o second.o link.o -s -no-pie -Wl,--gc-sections
link_with_host lib.so -shared first.o second.o link.o -s -fuse-ld=lld
for file in app stripped lib.so; do
  succeeds cuweld inspect --gpu 90,120 $file
  same "$(outcomes 90 $file)" 'by_host=dropped idle=dropped launched=native other=native unused=dropped'
  same "$(outcomes 120 $file)" 'by_host=dropped idle=dropped launched=ptx other=ptx unused=dropped'
  fails cuweld inspect --gpu 80 $file
  says 'NOT AT ALL' '2 kernels will not run on sm_80' '(second.cu) has only sm_90, compute_90'
done

nvcc -gencode arch=compute_90,code=compute_90 -dlink first.o second.o -o link.o
link_with_host deferred main.o first.o second.o link.o
succeeds cuweld inspect --gpu 90 deferred
same "$(outcomes 90 --kernel launched deferred)" launched=ptx
same "$(query ".gpus[0].kernels[0].how" --gpu 90 --kernel launched deferred)" relinked
says 'linked at load'
says_not PTX

second -gencode arch=compute_80,code=sm_80
same "$(outcomes 86 second.o) $(outcomes 75 second.o) $(outcomes 90 second.o)" 'other=native other=none other=none'

# The driver cannot link an image anew if one of its modules has no PTX.
second -gencode arch=compute_90,code=sm_90
nvcc -arch=sm_90 -dlink first.o second.o -o link.o
link_with_host app main.o first.o second.o link.o
same "$(outcomes 120 --kernel launched app)" launched=none
