#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need gfortran
cp -r "$root"/examples/{constant-table,fortran-caller} .
(cd constant-table && for name in table masses; do nvcc_memo $name.o $name.cu -arch=sm_90 -dc; done)
succeeds cuweld make -C fortran-caller
works fortran-caller/app
has_registered 'variable density 1' 'kernel _Z14library_massesfPf 1'
