#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
# The names of nvcc's temporary files hold its process id.
shown() { "$@" 2>&1 | sed -E 's/tmpxft_[0-9a-f]+//g'; echo "status ${PIPESTATUS[0]}"; }
for line in 'nvcc --version' 'command -v nvcc' 'nvcc -dryrun -arch=sm_90 -dlink ker.o dev.o' \
  'nvcc --dryrun ker.o dev.o' 'nvcc -dryrun -dc dev.cu' 'nvcc --no-such-option ker.o' 'nvcc' \
  'nvcc -dlink -optf missing' 'echo --version | nvcc -optf /dev/stdin'; do
  (set +e; trap - ERR; shown sh -c "$line" >theirs; shown cuweld -O sh -c "$line" >ours)
  diff theirs ours
done

nvcc -arch=sm_90 -dc dev.cu -o theirs.o
cuweld env nvcc -arch=sm_90 -dc dev.cu -o ours.o
for name in theirs ours; do objdump -s $name.o | tail -n +3 >$name; done
cmp theirs ours
[ -z "$(find "$CUWELD_CACHE_DIR" -type f 2>/dev/null)" ]
