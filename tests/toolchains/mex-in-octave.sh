#!/usr/bin/env bash
# The MEX example builds inside Octave and from the shell, and is relinked while it is loaded.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc octave mkoctfile
cp "$root"/examples/mex/* .
export CUWELD_ARCH=90
cat >session.m <<EOF
unsetenv('LD_PRELOAD'); % The stand-in is for Octave, and not for the tools that it runs
addpath('$build/share/cuweld');
cuweld_mex --arch 90 --optimize row_sums.cpp parent.cu child.cu -outdir 'out here' -output other
evalc('status = cuweld_mex("absent.cu");');
assert(status ~= 0);
cuweld_mex({'row_sums.cpp', 'parent.cu'}, 'child.cu');
assert(isempty(row_sums([])));
loaded = stat('row_sums.mex').ino;
assert(system('cuweld mex -cxx row_sums.cpp parent.cu child.cu') == 0);
assert(stat('row_sums.mex').ino ~= loaded);
assert(isempty(row_sums([])));
clear row_sums
try, check_row_sums, catch failure, disp(failure.message), end
disp('still alive')
EOF
works octave --no-gui --norc --quiet session.m
says 'still alive'
if has_gpu; then says 'sums are right'; else says 'CUDA failed'; fi
has_registered 'kernel _Z11launch_rowsP3Row .*' 'kernel _Z11add_squaresjPy .*'
[ -e 'out here/other.mex' ]

# A symbol that the user forgot fails the link, and the last good file stays.
cp row_sums.mex good
cuweld mkoctfile --mex -c row_sums.cpp parent.cu child.cu
for linker in 'mkoctfile --mex' 'g++ -shared'; do
  # shellcheck disable=SC2086
  fails cuweld $linker row_sums.o child.o -o row_sums.mex
  says 'undefined' sum_rows
  says_not mxGetPr
  cmp good row_sums.mex
done

# An IDE's single linker command.
cuweld g++ -shared row_sums.o parent.o child.o -o row_sums.mex
works octave --no-gui --norc --quiet --eval 'assert(isempty(row_sums([])))'
