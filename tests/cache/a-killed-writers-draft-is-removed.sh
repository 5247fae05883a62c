#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

mkdir -p .cache/ab
touch -d '2 hours ago' .cache/ab/.cuweld-000000000000000a
touch .cache/ab/.cuweld-000000000000000b
dlink
same "$(find .cache -name '.cuweld-*')" .cache/ab/.cuweld-000000000000000b
