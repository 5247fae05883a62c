#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"
use_fft_toolkit

sizes=(8 7t 114)
if has_gpu; then sizes+=(2 64 128 256 1024 4096 12 60 100 243 360 1000 3 5 13 17 31 16t 130 408 700 128e4); fi
build_with_library gcc sweep "$root/tests/fft/sweep.c"
succeeds ./sweep "${sizes[@]}"
says "linked $((4 * ${#sizes[@]})) FFTs"
