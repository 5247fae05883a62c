#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

dc big <<<'__constant__ char big[40000]; __global__ void use_big(char *p) { *p = big[*p]; }'
dc large <<<'__constant__ char large[30000]; __global__ void use_large(char *p) { *p = large[*p]; }'
fails cuweld dlink large.o big.o -o link.o
says 'take 70000 bytes' '40000 bytes: `big` in big.o' '30000 bytes: `large` in large.o'
same "$(grep -c 'cuweld: error' out)" 1

dc big <<<'__device__ char big[40000]; __global__ void use_big(char *p) { *p = big[*p]; }'
cuweld dlink large.o big.o -o link.o
