#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/nvcc_libraries.sh"

base -DSTART=42
sides
solo
main_of run_right run_base
refused() { fails cuweld g++ main.o right.o -L. -lbase -lcudart -o other; says libbase.so "$@" 'fix: '; }
nvccs base base.o -- -lcudart_static
refused 'static CUDA runtime'
# A library stays incomplete, since another file may be its device link.
succeeds library right right.o -lbase
says warning 'static CUDA runtime' incomplete
echo '{ global: run_*; local: *; };' >exports
for option in -Bsymbolic -Bsymbolic-functions --version-script=exports; do
  relinks base base.o -Wl,$option
  refused 'binds its own symbols'
done
relinks base base.o
succeeds library right right.o -lbase -Wl,--version-script=exports
says warning 'version script'

program main.o right.o -lbase
cp libbase.so whole.so
objcopy -R __nv_relfatbin libbase.so 2>/dev/null
refused 'modules were stripped'

# A library that was only shrunk is unchanged, and a link can use the PTX that is left.
for options in '' '--gpu 90'; do
  cp whole.so libbase.so
  # shellcheck disable=SC2086
  succeeds cuweld shrink --in-place $options libbase.so
  works ./app
  one_image level right_reads base_reads
done
refused shrink
cuweld shrink whole.so -o libbase.so >out
program main.o right.o -lbase
cp whole.so libbase.so
works ./app
for name in left right; do library $name $name.o -lbase; done
loader
cuweld shrink whole.so -o libbase.so >out
stops ./loader +./libleft.so +./libright.so
says 'libbase.so was shrunk'
cuweld shrink --final whole.so -o libbase.so >out
stops ./app
says 'libbase.so was shrunk with --final'
refused --final

# Stale code never runs. A change to host code alone, or packaging, is none.
host extra <<<'int extra;'
relinks base base.o extra.o -s
works ./app
relinks base base.o -lcudart_static
stops ./app
says 'libbase.so was rebuilt'
nvccs base base.o solo.o
stops ./app
says 'libbase.so was rebuilt'
base -DSTART=1
nvccs base base.o
stops ./app
says 'libbase.so was rebuilt'
base -DSTART=42
library base base.o -lcudart
works ./app
one_image level right_reads base_reads
