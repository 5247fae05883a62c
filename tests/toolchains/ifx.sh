#!/usr/bin/env bash
# Intel's Fortran compiler links a main of its own, and builds the Fortran examples.
. "$(dirname "$0")/../support/modules.sh"
[ -x "$CUWELD_TOOLS/ifx/bin/ifx" ] || skip "no ifx"
PATH=$PATH:$CUWELD_TOOLS/ifx/bin
export LD_LIBRARY_PATH=$CUWELD_TOOLS/ifx/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

succeeds cuweld doctor ifx
says 'ok: a device call across two files'
says_not 'multiple definition'

cp -r "$root"/examples/{constant-table,fortran-caller,fortran-solver} .
(cd constant-table && for name in table masses; do nvcc_memo $name.o $name.cu -arch=sm_90 -dc; done)
succeeds cuweld make -C fortran-caller FC=ifx
works fortran-caller/app
has_registered 'variable density 1' 'kernel _Z14library_massesfPf 1'

use_toolkit_with libcublas.so
succeeds make -C fortran-solver COMPILER=ifx FFLAGS=-fpe0 ARCH=90
succeeds nm fortran-solver/solver
says MAIN__ __wrap_cublasCreate_v2 __wrap_cudaMalloc
if has_gpu; then
  succeeds fortran-solver/solver
  fails fortran-solver/solver divide
  says 'solved in' 'floating'
else
  fails fortran-solver/solver
  says 'cublasCreate failed'
fi
