# shellcheck shell=bash disable=SC2154
# For the tests that build examples/constant-table. Source it after lib.sh.

# Copies the example's files here, and makes main.o and libphysics.a.
first_example() {
  cp "$root"/examples/constant-table/{Makefile,*.cu,*.h} .
  for name in main table masses; do nvcc_memo $name.o $name.cu -arch=sm_90 -dc; done
  ar rcs libphysics.a table.o masses.o
}

first_example_works() {
  works "$@"
  has_registered 'variable density 1' 'kernel _Z14library_massesfPf 1' 'kernel _Z14program_massesfPf 1'
}
