# shellcheck shell=bash
# Makes the first inputs for the fuzz targets of tests/fuzz. The function `seeds` fills a folder
# seeds/TARGET for each target.
# shellcheck source=tests/support/libraries.sh
. "$(dirname "${BASH_SOURCE[0]}")/libraries.sh"
# shellcheck source=tests/support/clang.sh
. "$root/tests/support/clang.sh"

seed() { mkdir -p "seeds/$1"; cp "${@:2}" "seeds/$1"; }
section_of() { objcopy -O binary --set-section-flags "$2=alloc" -j "$2" "$1" "$3"; }

text_seeds() {
  local style
  for style in -pie -static -shared; do
    g++ -### $style main.o -L. -ldev -Wl,-rpath,\$ORIGIN,--whole-archive,libdev.a,--no-whole-archive 2>&1 |
      grep collect2 | xargs printf '%s\n' | tail -n +2 | grep -v '^-plugin-opt=-fres' >"line$style"
  done
  printf '%s\n' --sysroot=. -L=/lib --push-state -Bstatic -l:a.a --pop-state '-(' a.a '-)' -T input --start-lib b.o \
    --end-lib -b binary c -u d --defsym=e=f --wrap g -z defs --version-script=h -soname i @input >line-rare
  seed line line-*
  printf '\xef\xbb\xbfmain.o "a b.o" c\\ d.o\r\n'"'e\"f' @missing \"\"\n" >words
  echo 'a.o @input' >words-loop
  seed response words* line-rare
  echo 'SEARCH_DIR("=/lib") ENTRY(a) EXTERN(b c) INPUT(a.o, -ldev) STARTUP(b.o) INCLUDE input' >script-inputs
  echo 'SECTIONS { .text : { *(.text) } /* } */ } VERSION { a { local: *; }; } # b' >script-sections
  seed script script-* "$(gcc -print-file-name=libc.so)" "$(gcc -print-file-name=libgcc_s.so)"
  printf '\xef\xbb\xbfFFTs\r\n\r\nSize; Type\r\n# a note\r\n16; C2R\r\n' >semicolons.csv
  echo '-dlink -gencode arch=compute_90,code=\"sm_90,lto_90\" -Xptxas -O2,-v -Xfatbin -compress-all -L. -la -optf input' >options-nvcc
  printf '1 drops lto strategy=ptx compress=size "ptxas=-O1" waits arch=80,90a\0' >options-recorded
  echo 'sm_80, NVIDIA H100 80GB HBM3; rtx4090, native' >options-gpus
  printf 'a.o : a\\ b.cu \\\n c.h\n#include <d>\n#if __has_include("e") // f\n' >options-source
  seed options options-*
  echo '{"schema": "cuweld-tuning", "version": 1, "kernels": [{"name": "_Z4stepPd", "arch": "sm_90", "registers": 48},
    {"name": "_ZN14_INTERNAL_0_a_1kEv", "arch": "sm_80", "code": "whole", "loads": "cs", "adds_code": true, "file": "a"}]}' >a.tuning
  seed tuning a.tuning
  seed csv ./*.csv "$root"/examples/fft-fused/ffts.csv
}

device_seeds() {
  cat >mixed.cu <<'END'
struct Pair { double x; char c; };
extern __device__ int bias;
__constant__ float table[4] = {1, 2};
__device__ __noinline__ void step(Pair &pair, int n) { for (int i = 0; i < 4; i++) pair.x += table[i] * n; }
__device__ void (*hook)(Pair &, int) = step;
template <class T> __global__ void mixed(char c, Pair pair, T *out) {
  __shared__ T tile[8];
  step(pair, bias);
  if (c) hook(pair, c);
  tile[c] = pair.x;
  *out = tile[1];
}
template __global__ void mixed<float>(char, Pair, float *);
END
  nvcc_memo mixed.ptx mixed.cu -ptx -rdc=true -arch=sm_90 -lineinfo
  nvcc_memo debug.cubin mixed.cu -cubin -rdc=true -arch=sm_90 -G
  nvcc_memo mixed.cubin mixed.cu -cubin -rdc=true -arch=sm_100
  nvcc_memo plain.fatbin dev.cu -fatbin -rdc=true -arch=sm_90 --no-compress
  nvcc_memo lz4.fatbin dev.cu -fatbin -rdc=true -arch=sm_90 --compress-mode=speed
  nvcc_memo ker.ptx ker.cu -ptx -rdc=true -arch=sm_90
  section_of ker.o __nv_relfatbin ker.fatbin
  section_of link.o .nv_fatbin link.fatbin
  tail -c +"$(($(grep -obUaP '\x7fELF' link.fatbin | head -n 1 | cut -d: -f1) + 1))" link.fatbin >linked.cubin
  seed ptx ./*.ptx
  seed cubin ./*.cubin
  seed fatbin ./*.fatbin
}

host_seeds() {
  need clang
  echo 'int common; __attribute__((weak)) int f(void); int g(void) { return f() + common; }' >small.c
  gcc -c -flto -fcommon small.c -o gcc-lto.o
  clang -c -flto small.c -o bitcode.o
  cuweld -O nvcc -dc -gencode arch=compute_90,code=sm_90 dev.cu -o kept-ptx.o
  (
    use_clang 19
    echo '__device__ int value; __global__ void kernel() { value++; }' >offload.cu
    clang_dc new offload.cu offload.o
  )
  seed host ker.o link.o gcc-lto.o bitcode.o libleft.so kept-ptx.o offload.o
  cp main.o a-member-with-a-long-name.o
  ar rcs long.a a-member-with-a-long-name.o gcc-lto.o
  ar rcS bare.a main.o bitcode.o
  ar rcsT thin.a main.o libdev.a
  seed archive libdev.a long.a bare.a thin.a
}

shrink_seeds() {
  need python3
  nvcc_memo whole.o dev.cu -c -Xcompiler -fPIC -gencode 'arch=compute_80,code=[sm_80,sm_90]' --no-compress
  g++ -shared -s whole.o -o whole.so -Wl,-z,pack-relative-relocs
  cuweld shrink --gpu 90 whole.so -o marked.so >/dev/null
  seed shrink marked.so ker.o whole.o whole.so libleft.so libdev.a
  python3 - <<'END'
import tarfile, zipfile
for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(f"seed{method}.whl", "w", method) as wheel:
        wheel.write("whole.o", "a/whole.o")
        wheel.writestr("a-1.dist-info/METADATA", "Name: a\nVersion: 1+b\n")
        wheel.writestr("a-1.dist-info/RECORD", 'a/whole.o,,\r\na-1.dist-info/METADATA,,\n"a-1.dist-info/RECORD",,\n')
for packing in ("", "gz", "xz", "bz2"):
    with tarfile.open(f"seed.tar.{packing}", f"w:{packing}") as archive:
        archive.add("marked.so")
        archive.add("seed0.whl")
open("RECORD", "w").write('a.so,sha256=AbC-_,5\r\n"b ""c"", d",blake2s=00ff,\nRECORD,,\n')
END
  seed wheel seed*.whl
  gzip -c whole.o >whole.o.gz
  { printf MZ; cat marked.so; } >marked.dll
  seed packed seed.tar.* whole.o.gz marked.so marked.dll
  seed wheel_record RECORD
}

seeds() {
  local file
  basics
  diamond -s -L"$(cuda_lib)" -lcudart
  cuweld dlink --no-compress ker.o dev.o -o link.o
  for file in link.o libbase.so libleft.so; do section_of $file .note.cuweld $file.record; done
  seed record ./*.record
  seed cache "$CUWELD_CACHE_DIR"/??/[0-9a-f]*
  text_seeds
  device_seeds
  host_seeds
  shrink_seeds
}
