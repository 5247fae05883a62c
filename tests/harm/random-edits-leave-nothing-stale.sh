#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

use_toolkit 13.1
JIT=$tools/jit python3 "$root/tests/support/harm.py" edits "${CUWELD_SEED:-1}" "${CUWELD_ROUNDS:-14}"
