#!/usr/bin/env bash
# The MEX example links with MATLAB's options, link line and export map, against a mock of it.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc
cp -r "$root/tests/support/matlab" "$root"/examples/mex/* .
lib=$PWD/matlab/bin/glnxa64
mkdir "$lib" links
ln -s ../matlab/bin/mex links
cat >api.cpp <<'EOF'
#include <mex.h>
#include <stdio.h>
#include <stdlib.h>
bool mxIsDouble(const mxArray *) { return true; }
bool mxIsSparse(const mxArray *) { return false; }
size_t mxGetNumberOfElements(const mxArray *a) { return a->count; }
double *mxGetPr(const mxArray *a) { return a->values; }
mxArray *mxCreateDoubleMatrix(size_t m, size_t n, mxComplexity) { return new mxArray{m * n, new double[m * n]}; }
void mexErrMsgIdAndTxt(const char *id, const char *, ...) { puts(id), exit(1); }
EOF
cat >interpreter.cpp <<'EOF'
#include <dlfcn.h>
#include <mex.h>
int main(int, char **argv) {
  for (int round = 0; round < 2; round++) {
    double n[] = {0, 1, 129, 20000};
    const mxArray lengths = {4, n}, *in = &lengths;
    mxArray *out;
    void *file = dlopen(argv[1], RTLD_NOW);
    ((decltype(&mexFunction))dlsym(file, "mexFunction"))(1, &out, 1, &in);
    for (int i = 0; i < 4; i++)
      if (out->values[i] != n[i] * (n[i] + 1) * (2 * n[i] + 1) / 6) return 2;
    dlclose(file);
  }
}
EOF
g++ -shared -fPIC -Imatlab/extern/include api.cpp -o "$lib/libmx.so"
echo 'INPUT(-lmx)' | tee "$lib/libmex.so" >"$lib/libmat.so"
g++ -Imatlab/extern/include interpreter.cpp -o interpreter

cat >>child.cu <<'EOF'
#include <mex.h>
#if !defined MATLAB_MEX_FILE || !defined MINE || !defined NDEBUG || __cplusplus != 202002L
#error an option was lost
#endif
EOF
export PATH=$PWD/links:$PATH CUWELD_ARCH=90
# shellcheck disable=SC2016
options=(-R2018a -DMINE 'CXXFLAGS=$CXXFLAGS -std=c++20' -outdir built)
succeeds cuweld -v mex "${options[@]}" row_sums.cpp parent.cu child.cu
says MATLAB_MEXCMD_RELEASE=R2018a
LD_LIBRARY_PATH=$lib works ./interpreter built/row_sums.mexa64
has_registered 'kernel _Z11launch_rowsP3Row .*' 'kernel _Z11add_squaresjPy .*'
same "$(nm -D --defined-only built/row_sums.mexa64 | awk '$2 == "T" { print $3 }')" mexFunction@@MEX

cuweld mex "${options[@]}" -c child.cu
fails cuweld mex row_sums.cpp built/child.o -output broken
says sum_rows
fails cuweld mex "${options[@]}" row_sums.cpp parent.cu -output broken
says add_squares
