#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

use_mock_gpu
write_model
hungry_kernels | whole step
mkdir -p 'my app'/{bin,lib}
cd 'my app'
gcc -shared -x c -o lib/libhelp.so - <<<'int help(void) { return 1; }'
g++ -shared ../step.o "${mock[@]}" -Llib -Wl,--no-as-needed -lhelp -Wl,-rpath,\$ORIGIN -o lib/libstep.so
gcc ../model.o "$CUWELD_CUPTI" -o bin/opens
gcc ../model.o "$CUWELD_CUPTI" -Llib -Wl,--no-as-needed -lstep -Wl,--disable-new-dtags,-rpath,\$ORIGIN/../lib -o bin/needs
g++ ../model.o ../step.o "${mock[@]}" -Llib -Wl,--no-as-needed -lhelp -Wl,-rpath,\$ORIGIN/../lib -o bin/holds
printf '#!/bin/sh\nbin/holds\n' >script
chmod +x script

gains() {
  succeeds cuweld tune --runs 14 -o 'out folder' "$@"
  same "$(sh -c "$(tail -n 1 out)")" 'right with 48 registers'
}
gains bin/opens "$PWD/lib/libstep.so"
[ -e 'out folder/libstep.so' ] && [ -e libstep.so.tuning ]
gains --only lib/libstep.so bin/needs
gains --filter 'st*p' bin/holds
says 'left out by --filter'
gains --tuning mine.tuning ./script
grep -q _Z4stepPd mine.tuning
fails cuweld tune --only libother.so bin/needs
says '--only libother.so names no file' lib/libstep.so

cp lib/libstep.so lib/libcublas.so.13
succeeds cuweld tune bin/opens lib/libcublas.so.13
says 'Nothing was gained in 1 run' "in a library of NVIDIA's"
