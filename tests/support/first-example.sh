# shellcheck shell=bash disable=SC2154
# examples/constant-table, for a test that has sourced lib.sh.

# Its files, with main.o and libphysics.a made.
first_example() {
  cp "$root"/examples/constant-table/{Makefile,*.cu,*.h} .
  for name in main table masses; do nvcc_memo $name.o $name.cu -arch=sm_90 -dc; done
  ar rcs libphysics.a table.o masses.o
}

first_example_works() {
  works "$@"
  has_registered 'variable density 1' 'kernel _Z14library_massesfPf 1' 'kernel _Z14program_massesfPf 1'
}
