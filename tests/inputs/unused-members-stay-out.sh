#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
dc broken <<<'__device__ int nowhere(); __device__ int bias = 3; __global__ void broken(int *out) { *out = nowhere() + bias; }'
ar rcs libdev.a broken.o
links_quietly main.o ker.o libdev.a
has_registered 'variable bias 1'
