# shellcheck shell=bash disable=SC2034
# For tests of `cuweld tune`, which run against support/mock_gpu.c even where there is a GPU.
# shellcheck source=tests/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

use_mock_gpu() {
  export LD_LIBRARY_PATH=$tools/mock-gpu CUWELD_CUPTI=$tools/mock-gpu/libcuda.so.1
  mock=("$CUWELD_CUPTI" -L"$(cuda_lib)" -lcudart_static)
}

# A kernel `step`, which takes over 48 registers unless it is held to fewer, and a small `other`.
hungry_kernels() {
  cat <<EOF
${1:-__global__} void step(double *p) {
  double sums[26];
#pragma unroll
  for (int i = 0; i < 26; i++) sums[i] = p[i + threadIdx.x];
#pragma unroll 1
  for (int n = 0; n < p[99]; n++)
#pragma unroll
    for (int i = 0; i < 26; i++) sums[i] = sums[i] * sums[(i + 1) % 26] + ${2:-1};
#pragma unroll
  for (int i = 0; i < 26; i++) p[i + threadIdx.x] = sums[i];
}
__global__ void other(int *p) { p[threadIdx.x] += 3; }
void launch() { step<<<1, 1>>>(0); other<<<1, 1>>>(0); }
EOF
}

# whole NAME [OPTION...] <<<SOURCE: as `dc`, but without -dc.
whole() {
  local name=$1 arch=(-arch=sm_90)
  shift
  [[ " $*" == *" -arch"* || " $*" == *" -gencode"* ]] && arch=()
  cat >"$name.cu"
  nvcc_memo "$name.o" "$name.cu" -c -Xcompiler -fPIC "${arch[@]}" "$@"
}

# Writes model.o, a main that tells the mock how long the kernels take. `step` is fastest with 48
# registers, and next with 40. Each run adds a line to `runs`, whose size seeds the noise.
# $AT_48 has the program fail, hang, print a wrong result or resize its launch with that code, or slow
# down `other`.
write_model() {
  cat >model.c <<'EOF'
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int mock_registers(const char *kernel);
void mock_launch(const char *kernel, double nanoseconds, int blocks);
static int is(const char *variable, const char *value) { return getenv(variable) && !strcmp(getenv(variable), value); }
int main(int argc, char **argv) {
  if (argc > 1 && !dlopen(argv[1], RTLD_NOW)) return puts(dlerror()), 1;
  int registers = mock_registers("_Z4stepPd");
  FILE *runs = fopen("runs", "a");
  fprintf(runs, "%3d\n", registers);
  char number[16];
  snprintf(number, sizeof number, "%ld", ftell(runs) / 4);
  srand48(ftell(runs));
  fclose(runs);
  if (is("FAIL_IN_RUN", number)) return puts("out of coffee"), 3;
  if (is("INTERRUPT_IN_RUN", number)) kill(getppid(), SIGINT), pause();
  if (getenv("READS_INPUT") && getchar() != 'x') return 4;
  if (registers == 48 && is("AT_48", "fail")) return 3;
  if (registers == 48 && is("AT_48", "hang")) pause();
  double step = getenv("ALL_EQUAL") ? 10 : registers == 48 ? 7 : registers == 40 ? 8 : 10;
  double other = registers == 48 || registers == 40 ? is("AT_48", "slow") ? 6 : 2 : 2;
  for (int i = 0; i < 3; i++) mock_launch("_Z4stepPd", 1e6 * step * (1 + drand48() / 100), 1 + (registers == 48 && is("AT_48", "resize")));
  mock_launch("_Z5otherPi", 3e6 * other * (1 + drand48() / 100), 1);
  printf("%s with %d registers\n", registers == 48 && is("AT_48", "wrong") ? "wrong" : "right", registers);
}
EOF
  gcc -c model.c
}

# registers_of FILE [ARCH]: those of `step`.
registers_of() {
  cuweld inspect --kernels --filter step --arch "${2:-90}" "$1" | awk '/^ *sm_/ { print $2; exit }'
}

# tuning_for FIELDS: writes step.tuning, with one entry for `step`.
tuning_for() {
  echo '{"schema": "cuweld-tuning", "version": 1, "kernels": [{"name": "_Z4stepPd", "arch": "sm_90", '"$1"'}]}' >step.tuning
}
