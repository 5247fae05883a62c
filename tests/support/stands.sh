# shellcheck shell=bash
# For the tests of builds that make their own device links. Such a link *stands* if cuweld leaves it
# as it is, and is *mended* if cuweld replaces it.
# shellcheck source=tests/support/libraries.sh
. "$(dirname "${BASH_SOURCE[0]}")/libraries.sh"

# dlink OUTPUT ARGUMENT...: runs nvcc's own device link, for sm_90 unless the arguments name another
# architecture.
dlink() {
  local arch=(-arch=sm_90)
  [[ " $*" == *" -arch"* || " $*" == *" -gencode"* ]] && arch=()
  nvcc -dlink -Xcompiler -fPIC "${arch[@]}" "${@:2}" -o "$1"
}

# whole_line ARGUMENT...: sets the array `line` to a host link that names all of CUDA's libraries
# that it needs, and so works without cuweld.
whole_line() { line=(g++ "$@" -L. -L"$(cuda_lib)" "-Wl,-rpath,\$ORIGIN:$(cuda_lib)" -lcudadevrt -lcudart); }

# stands ARGUMENT...: checks that ./app is the same file with and without cuweld. What cuweld
# printed is left in `out`.
stands() {
  whole_line "$@" -o app
  "${line[@]}"
  mv app plain
  succeeds cuweld "${line[@]}"
  cmp app plain
}

stands_quietly() { stands "$@"; [ ! -s out ] || die "unwanted: $(cat out)"; }

# mended REASON ARGUMENT...: checks that cuweld links ./app with one note, which gives this reason,
# and that the program works.
mended() {
  whole_line "${@:2}"
  links "${line[@]:1}"
  same "$(grep -c '^cuweld: ' out)" 1
  says 'cuweld: note:' "$1"
}

# images FILE: prints a hash of the file's linked images.
images() { objcopy -O binary -j .nv_fatbin "$1" "$1.fatbin" && sha1sum <"$1.fatbin"; }

# Compiles two modules of which neither names a device symbol of the other, and their main.o.
# `maker` makes an object with a virtual function, and `caller` calls that function.
virtual_pair() {
  cat >shape.cuh <<'END'
#include "run.cuh"
struct Shape { __device__ virtual int size(float, long) const = 0; };
END
  dc maker "$@" <<'END'
#include "shape.cuh"
struct Square : Shape { __device__ int size(float, long) const override { return 42; } };
__global__ void make(Shape **place) { *place = new Square; }
extern "C" void make_shape(Shape **place) { make<<<1, 1>>>(place); }
END
  dc caller "$@" <<'END'
#include "shape.cuh"
__global__ void measure(Shape **place, int *out) { *out = (*place)->size(1, 2); }
extern "C" int measure_shape(void (*make)(Shape **)) {
  Shape **place; int *out, result = -1;
  if (cudaMalloc(&place, sizeof *place) || cudaMalloc(&out, sizeof *out)) return -1;
  make(place);
  measure<<<1, 1>>>(place, out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  return result;
}
END
  host main <<<'void make_shape(void *); int measure_shape(void (*)(void *)); int main(void) { return measure_shape(make_shape) != 42; }'
}
