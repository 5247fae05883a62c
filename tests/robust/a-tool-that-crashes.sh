#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

dlink --no-cache
mv made/link.o right.o
real=$CUDA_HOME

# goes_wrong SCRIPT TEXT: with this for nvlink, the link fails with that text and keeps nothing.
goes_wrong() {
  rm -rf counting
  CUDA_HOME=$real counting_toolkit "ulimit -c 0; $1"
  CUDA_HOME=$PWD/counting fails dlink
  says 'cuweld: error' nvlink "$2"
  same "$(entries)" ''
  leaves
}

link="'$real/bin/nvlink' \"\$@\""
goes_wrong 'echo last words; kill -SEGV $$' 'Segmentation fault'
says 'last words'
goes_wrong "$link; kill -KILL \$\$" Killed
goes_wrong 'exit 0' 'wrote nothing'
goes_wrong "$link; truncate -s 0 *.cubin; exit 0" 'cut off'
goes_wrong "$link; truncate -s 1000 *.cubin; exit 0" 'cut off'
goes_wrong "$link; truncate -s -8 *.cubin; exit 0" 'cut off'
goes_wrong 'exit 3' failed

CUDA_HOME=$real dlink
cmp made/link.o right.o
