#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

basics
nvcc -dlink ker.o dev.o -o link.o 2>/dev/null
mended 'no code for any GPU that its modules were built for' main.o ker.o dev.o link.o
has_registered 'image 1 sm_90'

# One file that lacks the link's GPU loses only its own kernels.
solo -gencode arch=compute_80,code=sm_80
dlink link.o ker.o dev.o solo.o 2>/dev/null
stands_quietly main.o ker.o dev.o solo.o link.o
