#!/usr/bin/env bash
# shellcheck disable=SC2016 # The backquotes are in messages
. "$(dirname "$0")/../support/jit.sh"
use_fft_toolkit

printf 'size,direction,exec_op,precision\n128,fft_direction::forward,Block,\n16,fft_direction::inverse,Thread,double\n' >clean.csv
cuweld fft clean clean.csv --arch 80,90

reads_the_same() {
  printf '%b' "$1" >saved.csv
  succeeds cuweld fft saved saved.csv '--CUDA_ARCHITECTURES=80;90'
  diff -r clean saved
}
reads_the_same '\xef\xbb\xbfsize,direction,exec_op,precision\r\n128,forward,Block,\r\n16,inverse,Thread,double'
reads_the_same 'size,direction,exec_op,precision\r128,forward,Block\r16,inverse,Thread,double\r'
reads_the_same 'FFTs, by size; "draft\n\n;;;\n"Size" ; DIRECTION;Exec_Op;Precision\n\n128.0;" Forward ";BLOCK;Float\n;;;\n1.60E+01;inverse;thread;DOUBLE;;\n'
reads_the_same 'precision\texecution_type\tsize\tdirection\n\texecution_type::block\t128\tforward\n# later\ndouble\texecution_type::thread\t16\tINVERSE\n\t\t128\tforward\n'
reads_the_same 'size,note,direction,exec_op,precision\n128,"one,\ntwo",forward,Block,\n16,x,inverse,Thread,double\n'
says 'saved.csv:1: column 2 (note) is not known'
printf 'size;direction\n8E+00;forward\n4.00E+00;forward\n1,6e1;forward\n' >small.csv
cuweld fft small small.csv --arch 90
for size in 8 4 16; do grep -q "cuweld_fft_${size}_f32_forward(" small/cuweld_fft.cuh; done

# is_refused CSV TEXT...
is_refused() {
  printf '%b' "$1" >bad.csv
  shift
  fails cuweld fft saved bad.csv --arch 86
  says "$@"
  diff -r clean saved
}
is_refused 'Title\r\n\r\nsize,direction\r\n128,sideways\r\n\r\n127,forward\r\n1.024,forward\r\n64,\r\n' \
  'bad.csv:4: column 2 (direction), value `sideways`: expected forward or inverse' \
  'bad.csv:6: column 1 (size), value `127`' 'sizes are 125 and 128' \
  'bad.csv:7: column 1 (size), value `1.024`' 'bad.csv:8: column 2 (direction)'
is_refused 'size,direction,elements_per_thread\n128,forward,7\n' 'column 3' '2, 4, 8, 16 and 32'
is_refused 'size,direction,precision\n128,forward,__half\n' 'column 3 (precision), value `__half`' \
  "fix: pip install 'nvidia-libmathdx-cu13"
is_refused 'size,direction\n32768,forward\n' 'for sm_86' 'nearest supported size is'
is_refused 'size,direction,type\n128,inverse,r2c\n' 'r2c is always forward'
is_refused 'size,direction\n128,forward,Block\n' 'bad.csv:2: column 3, value `Block`'
is_refused 'size,direction,note\n128,forward,"open\n64,forward,\n' 'bad.csv:2: column 3 opens a quote'
is_refused 'size,direction\n#REF!,forward\n1.02E+03,forward\n' 'value `#REF!`' 'value `1.02E+03`'
is_refused 'size,direction\n1E+02,forward\n8.5E+00,forward\n8E,forward\n' 'value `1E+02`' 'value `8.5E+00`' 'value `8E`'
is_refused 'size,direction,Size\n' 'repeats column 1'
is_refused 'size,direction\n' 'no rows'
is_refused '128,forward\n' 'no header row'
is_refused '\xff\xfes\0i\0z\0e\0' 'UTF-8'
