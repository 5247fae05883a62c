#!/usr/bin/env bash
. "$(dirname "$0")/../support/lib.sh"

need python3 nvcc
LD_LIBRARY_PATH=$(cuda_lib) python3 "$root/tests/support/nvcc_options.py" compile
