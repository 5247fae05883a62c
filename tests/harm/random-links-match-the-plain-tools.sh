#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need lld mold
use_toolkit 12.9
use_toolkit 13.1
python3 "$root/tests/support/harm.py" links "${CUWELD_SEED:-1}" "${CUWELD_ROUNDS:-30}"
