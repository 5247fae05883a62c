#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

used=$(cat "$root"/src/*/*.c | tr '\n' ' ' |
  grep -oE '\b(fail\([^,()]+|report\([^,()]+, +[^,()"]+|nvlink"), +"[a-z][a-z-]+"' | grep -oE '"[a-z-]+"$' | tr -d '"' | sort -u)
listed=$(sed "1,/^## Codes/d" "$root/docs/diagnostics.md" | grep -oE '^\| `[a-z-]+`' | tr -d '|` ' | sort)
diff <(echo "$used") <(echo "$listed")
