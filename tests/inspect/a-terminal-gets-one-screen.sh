#!/usr/bin/env bash
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

need python3
# screen ROWS COLUMNS ARGUMENT...: what `cuweld inspect` shows on such a terminal is in `out`.
screen() {
  python3 - "$@" <<'PY' | tr -d '\r' >out
import fcntl, os, pty, struct, subprocess, sys, termios
ours, theirs = pty.openpty()
fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", int(sys.argv[1]), int(sys.argv[2]), 0, 0))
subprocess.Popen(["cuweld", "inspect", *sys.argv[3:]], stdout=theirs, stderr=subprocess.DEVNULL)
os.close(theirs)
try:
    while True: os.write(1, os.read(ours, 65536))
except OSError: pass
PY
}
fits() { if [ "$(wc -l <out)" -ge "$1" ] || [ "$(wc -L <out)" -gt "$2" ]; then cat out >&2; die "not $1 by $2"; fi; }

cat >many.cu <<'CU'
namespace a_rather_long_namespace::detail {
template <class... T> struct Bundle {};
using Inner = Bundle<unsigned long long, unsigned long long, const volatile double *>;
using Outer = Bundle<Inner, Inner, Bundle<Inner, Inner>>;
template <int N, class T> __global__ void stage(T, float *p) {
#pragma unroll
  for (int i = 0; i < 8 * N; i++) p[i] *= p[i + 1000];
}
template <int N> void use() { stage<N><<<1, 1>>>(Outer(), nullptr); if constexpr (N > 1) use<N - 1>(); }
template void use<40>();
}
CU
nvcc_memo many.o many.cu -c -arch=sm_90 -std=c++17
cuweld inspect many.o >piped
[ "$(wc -L <piped)" -gt 500 ] && [ "$(wc -l <piped)" -gt 80 ]

for size in '24 80' '0 0' '40 200'; do
  read -r rows columns <<<"$size"
  for options in '' '--gpu 90' '--gpu 75,80,90' --size; do
    # shellcheck disable=SC2086
    LINES='' COLUMNS='' screen "$rows" "$columns" $options many.o
    fits $((rows ? rows : 24)) $((columns ? columns : 80))
  done
done
screen 24 80 many.o
says '40 kernels' sm_90 --all
same "$(grep -o 'stage<[0-9]*' out | head -3 | xargs)" 'stage<40 stage<39 stage<38'
screen 24 80 --gpu 90,80 many.o
says 'DOES NOT RUN on sm_80' 'stage<1,' 'more, which --all'

# What is asked for by name is not cut off, and a small file is shown whole.
screen 24 80 --kernels many.o
fits 1000 80
same "$(grep -c 'stage<' out)" 40
second -arch=sm_90
screen 24 80 second.o
says 'defines variable counter'
screen 24 80 --all many.o
cmp out piped
screen 24 80 --json many.o
cuweld inspect --json many.o | cmp - out
