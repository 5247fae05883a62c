#!/usr/bin/env bash
# NVCC='cuweld nvcc' mends a Makefile whose own nvcc link fails.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need make
kernel_archive
ar rcs libtable.a table.o
cat >Makefile <<'EOF'
FLAGS = -std=c++17 -O2 -gencode arch=compute_90,code=sm_90 -Xcompiler -Wall,-fPIC
linked: ; $(NVCC) $(FLAGS) main.cpp use.o -L. -l:libtable.a -Xlinker -rpath,/somewhere -o $@
dlink.o: ; $(NVCC) $(FLAGS) -dlink use.o -L . -l:libtable.a -o $@
in-steps: dlink.o ; g++ main.cpp use.o dlink.o libtable.a -L$(LIB) -lcudart_static -o $@
compiled.o: ; $(NVCC) $(FLAGS) -dc use.cu -MMD -o $@
EOF
LIB=$(cuda_lib)
export LIB
for target in linked in-steps; do
  fails make $target NVCC=nvcc
  make -s $target NVCC='cuweld nvcc'
  runs_kernels ./$target
done
succeeds readelf -d linked
says /somewhere

make -s compiled.o NVCC='cuweld nvcc'
grep -q '^compiled.o *: use.cu' compiled.d
echo 'main.cpp compiled.o table.o' >options
cuweld-nvcc --options-file options --cudart shared -o shared-runtime
LD_LIBRARY_PATH=$LIB runs_kernels ./shared-runtime
succeeds readelf -d shared-runtime
says libcudart.so

same "$(cuweld nvcc --version)" "$(nvcc --version)"
# With no host link to come under cuweld, a device link that lacks a symbol fails at once.
fails cuweld nvcc -dlink use.o -o alone.o
says twice
