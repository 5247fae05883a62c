#!/usr/bin/env bash
# cuweld is built for aarch64, and runs other areas' tests under qemu with NVIDIA's aarch64 tools.
. "$(dirname "$0")/../support/lib.sh"
. "$root/tests/support/aarch64.sh"
need ninja

succeeds cmake -S "$root" -B arm -G Ninja --toolchain "$root/cmake/aarch64-linux-gnu.cmake" -DCMAKE_BUILD_TYPE=None \
  -DCUWELD_AARCH64_ROOT="$arm_root" -DCUWELD_BUILD_TESTS=ON -DCUWELD_WERROR=ON -DCUWELD_CC_x86_64=OFF
succeeds ninja -C arm cuweld standin

# emulate PROGRAM SCRIPT: the kernel cannot start an aarch64 program, so a script does it.
emulate() {
  rm -f "$2"
  printf '#!/bin/sh\nexec qemu-aarch64 -0 "$0" %q "$@"\n' "$1" >"$2"
  chmod +x "$2"
}
mv arm/bin/cuweld arm/bin/cuweld.aarch64
for name in arm/bin/cuweld arm/libexec/cuweld/* arm/libexec/cuweld-hook/real-ld; do
  emulate "$PWD/arm/bin/cuweld.aarch64" "$name"
done
mkdir -p cuda/bin
ln -s "$arm_cuda/include" cuda
cp -rs "$arm_cuda/lib" cuda
ln -sf libcudart.so.13 cuda/lib/libcudart.so
for tool in nvlink ptxas fatbinary; do emulate "$arm_cuda/bin/$tool" cuda/bin/$tool; done
# Compiling is not under test, and qemu would make it slow.
printf '#!/bin/sh\nexec %q -ccbin aarch64-linux-gnu-g++ -L%q "$@"\n' "$CUDA_HOME/bin/nvcc" "$PWD/cuda/lib" >cuda/bin/nvcc
chmod +x cuda/bin/nvcc
touch -r "$CUDA_HOME/bin/nvcc" cuda/bin/nvcc
mkdir bin
for tool in gcc g++ ar ld nm objcopy strip; do
  printf '#!/bin/sh\nexec aarch64-linux-gnu-%s "$@"\n' $tool >bin/$tool
  chmod +x bin/$tool
done

# The hook knows a linker by its name, and starts cuweld with that linker's path and line.
aarch64-linux-gnu-gcc -x c - -o ld.bfd <<<'int main(void) { return 1; }'
succeeds qemu-aarch64 -E "LD_PRELOAD=$PWD/arm/libexec/cuweld-hook/hook-\$PLATFORM" -E CUWELD_HOOK=/bin/echo ld.bfd -o app
says "$PWD/ld.bfd ld.bfd -o app"

# This build has no code for x86-64, and says so.
dc other <<<'__global__ void k() {}'
fails arm/bin/cuweld dlink other.o -o link.o
says 'this build of cuweld cannot do for x86_64' x86_64-linux-gnu-gcc


chosen=(inputs/unused-members-stay-out faults/undefined-and-near-misses shared/plug-ins-share-state-at-load
  optimize/parts-share-one-definition shrink/no-gpu-is-lost inspect/kernels-are-found-sorted-and-filtered)
CI=true CUWELD_TEST_JOBS=1 CUWELD_BUILD=$PWD/arm CUDA_HOME=$PWD/cuda PATH=$PWD/bin:$PATH \
  succeeds "$root/tests/run" "${chosen[@]}"
says "${#chosen[@]} passed"
