#!/usr/bin/env bash
# Under Octave, `mex -c -outdir` runs mkoctfile once for each source, and each run gets the line's CFLAGS.
# shellcheck source=tests/support/lib.sh
. "$(dirname "$0")/../support/lib.sh"
need mkoctfile
echo 'int NAME;' | tee one.c >two.c
# shellcheck disable=SC2016
succeeds cuweld mex -c -outdir made 'CFLAGS=$CFLAGS -DNAME=assigned' one.c two.c
for name in one two; do
  succeeds nm made/$name.o
  says assigned
done
