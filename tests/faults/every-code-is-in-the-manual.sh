#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

used=$(cat "$root"/src/*/*.c | tr '\n' ' ' |
  grep -oE '\b(fail\([^,()]+|(report|show_lines)\([^,()]+, +[^,()"]+), +"[a-z-]+"' | grep -oE '"[a-z-]+"' | tr -d '"' | sort -u)
listed=$(grep -oE '^\| `[a-z-]+`' "$root/docs/diagnostics.md" | tr -d '|` ' | sort)
diff <(echo "$used") <(echo "$listed")
