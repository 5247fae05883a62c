#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

use_toolkit 12.9
whole plain "${two_gpus[@]}"
main_of run_plain
g++ main.o plain.o -L"$(cuda_lib)" -lcudart_static -o app
shrinks app small
smaller small app 200000
same "$(entries small .nv_fatbin packing)" 'lz4 lz4 lz4'
shrinks app smallest --zstd
same "$(entries smallest .nv_fatbin packing)" 'zstd zstd zstd'
for file in small smallest; do cmp <(cuobjdump -sass -ptx app | grep -v '^compressed') <(cuobjdump -sass -ptx $file | grep -v '^compressed'); done
