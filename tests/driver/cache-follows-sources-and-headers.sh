#!/usr/bin/env bash
# A compile is cached by its source, its headers and its options.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc
mkdir first second
echo '#define VALUE 1' >second/value.h
printf '#include <value.h>\nextern "C" __device__ int a() { int unused; return VALUE; }\n' >a.cu
echo '__device__ int b() { return 2; }' >b.cu
build() { succeeds cuweld -v -Xnvcc -arch=compute_90 g++ -c -Ifirst -Isecond "$@"; }

build a.cu b.cu
compiled a.cu b.cu
mv a.o old.o

touch a.cu second/value.h
build a.cu b.cu
compiled
says 'a.cu(2): warning'
cmp a.o old.o

echo '// edited' >>b.cu
build a.cu b.cu
compiled b.cu

# The same size and the same time.
cp -p second/value.h before
echo '#define VALUE 2' >second/value.h
touch -r before second/value.h
build a.cu b.cu
compiled a.cu

# No file that was read has changed, but another is now found first.
echo '#error hidden' >first/value.h
fails cuweld -Xnvcc -arch=compute_90 g++ -c -Ifirst -Isecond a.cu
says hidden
rm first/value.h
build a.cu
compiled

fails cuweld -Xnvcc -arch=compute_90 g++ -c -Ifirst -Isecond a.cu -include missing.h
NVCC_APPEND_FLAGS=--no-such-option fails cuweld -Xnvcc -arch=compute_90 g++ -c -Ifirst -Isecond a.cu
