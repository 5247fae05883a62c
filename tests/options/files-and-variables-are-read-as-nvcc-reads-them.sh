#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

echo 'const char *text = TEXT; char letter = LETTER;' >a.c
printf '%s\r\n' '"-DTEXT=\\\"a b\\\""' '-optf inner.txt' >outer.txt
echo "-DLETTER='x'" >inner.txt
nvcc -c a.c --options-file outer.txt -o plain.o
for place in NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS; do
  env "$place=-optf outer.txt" cuweld nvcc -c a.c -o ours.o
  cmp plain.o ours.o
done
{ printf '\xef\xbb\xbf'; cat outer.txt; } >marked.txt
cuweld nvcc -c a.c -optf marked.txt -o ours.o
cmp plain.o ours.o

basics
echo 'ker.o -L. -ldev' >inputs.txt
NVCC_APPEND_FLAGS=-arch=sm_80 fails cuweld dlink -optf inputs.txt -o link.o
says 'sm_80 was asked for'
echo '-optf loop.txt' >loop.txt
fails cuweld dlink -optf loop.txt
says loop.txt 'without end'
echo '"ker.o' >open.txt
fails cuweld dlink -optf open.txt
says open.txt 'not closed'

# --help comes before any value.
CUWELD_STRATEGY=bad succeeds cuweld --arch bad dlink --fmad=maybe -optf missing.txt --help
says 'usage: cuweld dlink'
fails cuweld dlink --fmad=maybe ker.o dev.o
says -fmad maybe 'is not one of'
