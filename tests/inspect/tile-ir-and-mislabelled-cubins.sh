#!/usr/bin/env bash
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

use_toolkit newest
echo '__global__ void k(int *p) { *p = 1; }' >k.cu
printf '#include <cuda_tile.h>\n__tile_global__ void tiled(int *p) { *p = 1; }\n' >tile.cu
nvcc_memo k.cubin k.cu -cubin -arch=sm_100a
nvcc_memo k.tilebc tile.cu -tilebc -std=c++20 --enable-tile -arch=sm_100
verdicts() { query '[.gpus[].verdict] | join(" ")' --gpu "$@"; }

# The entry says sm_100, as nvcc writes it for a tile kernel.
fatbinary --create=alone.fatbin -64 --image3=kind=elf,sm=100,file=k.cubin
same "$(verdicts 100,103 alone.fatbin) $(query '.code[0].arch' alone.fatbin)" 'runs fails sm_100a'
python3 -c 'data = bytearray(open("alone.fatbin", "rb").read()); data[44] = 90; open("wrong.fatbin", "wb").write(data)'
same "$(verdicts 90 wrong.fatbin)" fails

fatbinary --create=tile.fatbin -64 --image3=kind=elf,sm=100,file=k.cubin --image3=kind=tileir,sm=100,file=k.tilebc
same "$(verdicts 75,100,103 tile.fatbin)" 'fails runs depends'
for file in tile.fatbin k.tilebc; do
  succeeds cuweld inspect $file
  says 'Tile IR'
  says_not 'does not know'
  fails cuweld inspect --gpu 103 $file
  says 'must compile Tile IR'
done

# The code for a GPU may be in an entry that cuweld cannot read.
for arch in 90 100 103; do nvcc_memo $arch.cubin k.cu -cubin -arch=sm_$arch; done
fatbinary --create=joined.fatbin -64 --concat --compress-all --image3=kind=elf,sm={90\,file=90,100\,file=100,103\,file=103}.cubin
same "$(verdicts 90,100 joined.fatbin)" 'runs unknown'
