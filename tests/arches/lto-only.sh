#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

main_of run_ker
lto=-gencode=arch=compute_90,code=lto_90
for pair in "$lto $lto" "$lto -arch=sm_90" "-arch=sm_90 $lto" "-dlto -dlto"; do
  dev "${pair% *}"
  ker "${pair#* }"
  ar rcs libdev.a dev.o
  links_quietly main.o ker.o libdev.a
  has_registered 'kernel _Z3kerPi 1' 'variable bias 1'
done

# Finding the member took a failed run, which is not repeated.
ker "$lto"
succeeds cuweld -v g++ main.o ker.o libdev.a -o app
succeeds cuweld -v g++ main.o ker.o libdev.a -o app
says_not bin/nvlink bin/ptxas

fails cuweld g++ main.o ker.o
says '`twice(int)` is undefined' ker.o
