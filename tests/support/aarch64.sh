# shellcheck shell=bash disable=SC2154,SC2034
# For the tests that link aarch64 programs on another processor, and run them in QEMU. Source it
# after lib.sh.

need aarch64-linux-gnu-g++ qemu-aarch64
arm_cuda=$CUWELD_TOOLS/pip-aarch64/nvidia/cu13
arm_root=$CUWELD_TOOLS/root-aarch64
[[ -d $arm_cuda && -d $arm_root ]] || skip "no aarch64 tools"
# conda's nvcc cannot compile for another processor, and the link's tools must be no older than it.
export CUDA_HOME=$CUWELD_TOOLS/pip/nvidia/cu13
export PATH=$build/bin:$CUDA_HOME/bin:$PATH CUWELD_EMULATOR=qemu-aarch64 QEMU_LD_PREFIX=$arm_root
unset LIBRARY_PATH

# Builds the stand-in for the runtime, so that `works` runs aarch64 programs.
use_arm_standin() {
  tools=$PWD
  aarch64-linux-gnu-gcc --sysroot="$arm_root" -D_GNU_SOURCE -shared -fPIC -Wl,-z,initfirst \
    "$root/tests/support/standin.c" -lzstd -llz4 -o libstandin.so
}
