# shellcheck shell=bash disable=SC2119
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

calling_file
called_file
cat >launcher <<END
#!/bin/sh
echo start >>"$PWD/runs"
sleep 0.3
echo end >>"$PWD/runs"
exec "\$@"
END
chmod +x launcher
link() { cuweld dlink -O --launcher ./launcher "$@"; }

link --no-cache -j1 main.o step.o -o alone.o
same "$(xargs <runs)" 'start end start end'
rm runs
MAKEFLAGS=-j1 link --no-cache --jobs 2 main.o step.o -o alone.o
[[ $(xargs <runs) == 'start start '* ]]
fails cuweld -j0 true
says 'not a number from 1'

rm runs
for n in 1 2 3 4; do link main.o step.o -o "$n.o" & done
wait
same "$(grep -c start runs)" 2
for n in 1 2 3 4; do cmp alone.o "$n.o"; done

succeeds link -v step.o main.o -o swapped.o
says_not bin/ptxas bin/nvlink 'optimised the PTX'

# Programs share a library's parts, even where each has its own copy of one of its templates.
header='template <class T> __device__ __noinline__ T ratio(T x) { return x / (x + 1); }'
dc library <<<"$header __constant__ float scale; __global__ void shared(float *p) { *p = ratio(*p) * scale; }"
ar rcs libshared.a library.o
for n in 1 2; do
  dc "test$n" <<<"$header __constant__ float own[$n]; extern __constant__ float scale; __global__ void test$n(float *p) { *p = ratio(*own) + scale; }"
  succeeds cuweld dlink -O -v "test$n.o" libshared.a -o linked.o
done
same "$(grep -c 'machine code of a part of libshared.a.*from the cache' out)" 2
