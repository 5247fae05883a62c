# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

architectures=(-gencode 'arch=compute_80,code=[sm_80,compute_80]' -gencode 'arch=compute_90,code=[sm_90,compute_90]')
calling_file "${architectures[@]}"
called_file "${architectures[@]}"

# The launcher counts the jobs' folders at each run of ptxas, and stops cuweld at the second.
cat >launcher <<END
#!/bin/sh
ls -d ../ptxas-* | wc -l >>"$PWD/runs"
[ "\$(wc -l <"$PWD/runs")" != 2 ] || { kill -TERM \$PPID; exec sleep 60; }
exec "\$@"
END
chmod +x launcher
export MAKEFLAGS=-j1
fails cuweld dlink -O --launcher ./launcher main.o step.o -o resumed.o
succeeds cuweld dlink -O --launcher ./launcher main.o step.o -o resumed.o
same "$(xargs <runs)" '1 1 1 1 1'
succeeds cuweld dlink -O --no-cache main.o step.o -o direct.o
cmp direct.o resumed.o
