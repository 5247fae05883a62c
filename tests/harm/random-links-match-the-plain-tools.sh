#!/usr/bin/env bash
# CUWELD_ROUNDS builds are made up, with the seeds from CUWELD_SEED on. A fault prints its seed and its steps.
. "$(dirname "$0")/../support/lib.sh"

need lld mold
use_toolkit 12.9
use_toolkit 13.1
STANDIN=$tools/libstandin.so python3 "$root/tests/support/harm.py" links "${CUWELD_SEED:-1}" "${CUWELD_ROUNDS:-24}"
