#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need lld mold python3
solo
python3 "$root/tests/support/archive_graphs.py" "${CUWELD_GRAPHS:-12}" "${linkers[@]}"
