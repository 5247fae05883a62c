#!/usr/bin/env bash
# cuweld's programs keep every kernel, and may hold several images or a library's modules.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

first
second -arch=sm_90
cuweld g++ -s main.o first.o second.o -o app
succeeds cuweld inspect --gpu 90,120 app
says device-linked
same "$(outcomes 90 app)" 'by_host=native idle=native launched=native other=native unused=native'
same "$(outcomes 120 app)" 'by_host=ptx idle=ptx launched=ptx other=ptx unused=ptx'

dc user <<<'extern __device__ int counter; __global__ void user() { counter++; } void launch_user() { user<<<1, 1>>>(); }'
cuweld g++ -shared second.o -o libsecond.so
cuweld g++ main.o first.o user.o -L. -lsecond -o app
succeeds cuweld inspect --gpu 90,120 app libsecond.so
same "$(outcomes 90 --filter user app)" user=native

cuweld g++ -shared user.o -o libuser.so
succeeds cuweld inspect --gpu 90 libuser.so
says 'has no image of its own'
