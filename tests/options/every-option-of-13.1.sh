#!/usr/bin/env bash
. "$(dirname "$0")/../support/lib.sh"

need python3
need nvcc
default=$(command -v nvcc)
use_toolkit 13.1
LD_LIBRARY_PATH=$(cuda_lib) python3 "$root/tests/support/nvcc_options.py" 'dlink dlto link' "$default"
