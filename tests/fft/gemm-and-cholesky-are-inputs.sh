#!/usr/bin/env bash
# shellcheck disable=SC2016 # The backquotes are in messages
. "$(dirname "$0")/../support/jit.sh"
need cmake
use_toolkit_with cuobjdump
use_mathdx
cp -r "$root"/examples/{dft.h,device-libraries} .
cd device-libraries

# is_inlined FILE: the kernel is its only function.
is_inlined() { same "$(cuobjdump -sass "$1" | grep -c 'Function :')" 1; }

# In CMake, which also runs the generator. -L makes it keep its device-link step, as a placeholder.
succeeds cmake -S . -B 'b d' -DCMAKE_PREFIX_PATH="$build" -DCMAKE_CUDA_ARCHITECTURES=90 \
  -DCMAKE_CUDA_FLAGS="-L$(cuda_lib)" -DMATHDX="$mathdx"
succeeds cmake --build 'b d'
says_not warning:
is_inlined 'b d/app'
works 'b d/app'
cp 'b d'/{gemm.ltoir,cholesky.ltoir,cusolverdx.fatbin} .
code=(gemm.ltoir cholesky.ltoir cusolverdx.fatbin)

# At run time. Generating again would take 15 s, so the example is run only where it can be checked.
build_with_library gcc run-time run-time.c -isystem "$mathdx/include" "$mathdx/lib/libmathdx.so.0"
if has_gpu; then
  LD_LIBRARY_PATH=$(cuda_lib):$LD_LIBRARY_PATH succeeds ./run-time "$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sed 's/\.//;q')"
fi
jit file gemm.ltoir file cholesky.ltoir file cusolverdx.fatbin source kernel.cu finish cubin linked.cubin
says_not cuweld:
is_inlined linked.cubin

# A caller without LTO-IR is told before the link, which this nvlink never lets start.
dc caller <<'END'
extern "C" __device__ void gemm(double *, double *, double *, double *, double *);
__global__ void k(double *p) { __shared__ double s[768]; gemm(p, s, s + 256, p, s + 512); p[1] = s[600]; }
int main() {}
END
dc bystander <<<'__global__ void other(int *p) { *p = 1; }'
mkdir -p stopped/bin
ln -s "$CUDA_HOME"/{lib,lib64,nvvm,targets,include} stopped
cat >stopped/bin/nvlink <<END
#!/bin/sh
case "\$*" in *-dlto*) cp "$PWD/out" "$PWD/said-before" && exit 1 ;; esac
exec "$CUDA_HOME/bin/nvlink" "\$@"
END
chmod +x stopped/bin/nvlink
# says_before WORD...: what cuweld had said when nvlink started is in `out`.
says_before() {
  fails cuweld --cuda-home stopped g++ "$@" -o app
  [ "$(grep -c 'outside link-time' out)" -le 1 ] || die 'it is said twice'
  mv said-before out
}
says_before caller.o "${code[@]}"
says 'warning: this link can take minutes' 'every function of cusolverdx.fatbin' \
  'the calls from caller.o stay calls' 'fix: compile caller.o with `nvcc -dc -dlto`'
says_before caller.o bystander.o gemm.ltoir
says 'gemm.ltoir cannot be inlined' 'fix: compile caller.o with'
says_not minutes bystander.o

# The fix works by hand. A file that calls nothing costs the wait too, but only beside cuSOLVERDx.
dc fixed -dlto <caller.cu
says_before fixed.o bystander.o "${code[@]}"
says 'can take minutes' 'fix: compile bystander.o with'
says_not 'stay calls'
says_before fixed.o bystander.o gemm.ltoir
says_not cuweld:
succeeds cuweld g++ fixed.o "${code[@]}" -o app
says_not cuweld:
is_inlined app
