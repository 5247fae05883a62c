#!/usr/bin/env bash
# NVIDIA's LTO by itself fuses in spite of --fmad=false, and refuses modules that differ in it.
. "$(dirname "$0")/../support/codegen.sh"

every=(-gencode 'arch=compute_90,code=[sm_90,compute_90,lto_90]')
only=(-gencode 'arch=compute_90,code=lto_90')

product "${every[@]}" --fmad=false -Xptxas -dlcm=cg
caller "${every[@]}" --fmad=false -Xptxas -dlcm=cg
for way in --strategy=lto --dlto; do
  unfused -v $way g++
  says 'lto ('
  sass app
  says STRONG
  says_not CALL
done

# Under -O, modules that differ are not given to LTO.
caller "${every[@]}"
unfused -v -O g++
says_not 'lto ('
unfused --dlto g++
says 'not inlined, since they differ in -fmad' product.o caller.o

product "${only[@]}" --fmad=false
caller "${only[@]}" --fmad=false
unfused g++
same "$(cat out)" ''
caller "${only[@]}"
unfused g++
says 'differ in -fmad'

product "${only[@]}" --ftz=true -maxrregcount=40
caller "${only[@]}" --ftz=true -maxrregcount=48
succeeds cuweld dlink caller.o product.o -o link.o
says "caller.o gets another module's -maxrregcount=40"
sass link.o
says FFMA.FTZ

# The link's own options count too, from either kind of line.
for words in 'dlink -Xptxas -dlcm=cg' 'nvcc -Xptxas=-O3,-dlcm=cg' '-Xptxas -dlcm=cg g++'; do
  # shellcheck disable=SC2086
  succeeds cuweld $words caller.o product.o -o linked
  sass linked
  says STRONG
done
