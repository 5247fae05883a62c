#!/usr/bin/env bash
# With CXX='cuweld g++', make's pattern rules and dependency files work for .cu files.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc make
kernel_sources
echo '// one' >'my #1.h'
sed -i '1i #include "my #1.h"' table.cu
cat >Makefile <<'EOF'
CXXFLAGS = -MMD -MP
app: main.o table.o use.o ; $(CXX) $^ -o $@
%.o: %.cu ; $(CXX) $(CXXFLAGS) -c $< -o $@
-include *.d
EOF
export CUWELD_ARCH=90
make -s CXX='cuweld g++'
runs_kernels ./app
! grep /usr/include table.d || die "-MMD lists a system header"
make -q

touch 'my #1.h'
succeeds make CXX='cuweld g++'
says 'table.cu'
says_not 'use.cu'

cuweld g++ -MD -MF rule -MT wanted -c table.cu -o other.o
succeeds cat rule
says 'wanted: table.cu' cuda_runtime.h
succeeds cuweld g++ -MM table.cu main.cpp
says 'table.o: table.cu' 'my\ \#1.h' 'main.o: main.cpp'
