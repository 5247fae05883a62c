#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
use_fft_toolkit

cat >many.csv <<'END'
size,direction,exec_op,type,elements_per_thread
16,forward,Block,,
16,forward,Thread,,
16,forward,Block,,4
128,,Block,r2c,
32768,inverse,Block,,
END
succeeds cuweld fft db many.csv
says 'many.csv:6' 'left out for sm_75'
cat db/{cuweld_fft.cuh,lto_database.hpp.inc} >out
says 'void cuweld_fft_16_f32_forward(float2 *data, void *shared' 'void cuweld_fft_16_f32_forward_thread(' \
  'void cuweld_fft_16_f32_forward_ept4(' 'fft_type::r2c, fft_direction::forward, '{750,900,1200}
says_not cuweld_fft_128
gcc -fsyntax-only -x c db/cuweld_fft.cuh

printf 'size,direction\n2,forward\n' >one.csv
touch db/{notes.txt,cufft_generated_mine.fatbin,cufft_generated_900.ltoir}
cp -r db before
(ulimit -f 1 && fails cuweld fft db one.csv)
fails cuweld fft db one.csv --arch 70
says 'no device functions for sm_70'
diff -r before db

cuweld fft db one.csv --arch 90
cuweld fft fresh one.csv --arch 90
touch fresh/{notes.txt,cufft_generated_mine.fatbin}
diff -r fresh db
