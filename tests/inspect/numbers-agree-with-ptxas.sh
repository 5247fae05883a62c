#!/usr/bin/env bash
# Each figure that ptxas -v prints, with and without -dc, and before and after sm_90.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

sample sample.ptx -ptx -arch=sm_80
for options in -arch=sm_80 -arch=sm_90 '-arch=sm_90 -c' -arch=sm_120; do
  # shellcheck disable=SC2086
  ptxas -v $options sample.ptx -o sample.cubin 2>log
  awk 'function before(unit) { return match($0, "[0-9]+ " unit) ? substr($0, RSTART, RLENGTH) + 0 : 0 }
    /Compiling entry/ { split($0, parts, "\047"); name = parts[2]; frame = -1 }
    /stack frame/ && frame < 0 { frame = $1 }
    /Used/ { print name, before("registers"), frame, before("bytes smem"), before("bytes lmem"), before("bytes cmem.0"), before("bytes cmem.2") }' log | sort >theirs
  # From sm_90 on, ptxas does not print the constant banks.
  banks='0 0'
  [ "$options" != -arch=sm_80 ] || banks='\(.constant) \(.constant_literals)'
  query '.kernels[] | "\(.mangled) \(.registers) \(.frame) \(.shared - .shared_reserved) \(.local) '"$banks\"" --kernels sample.cubin | sort >ours
  same "$(wc -l <ours)" 9
  diff theirs ours
  same "$(query '.kernels[0].frame' --kernel stacked --min stack=200 sample.cubin)" 200
done
