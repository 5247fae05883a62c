#!/usr/bin/env bash
# On each toolkit and for each target, cuweld links all the machine code that nvlink takes.
. "$(dirname "$0")/../support/lib.sh"

kernels() { readelf -sW "$1" 2>/dev/null | grep -oE ' k_[0-9]+[af]?$' | sed 's/ k_//' | sort -u; }

# From the oldest toolkit to the newest, since each reads the code of those before it.
for toolkit in "$CUWELD_TOOLS"/{cuda-12.9,pip/nvidia/cu13,cuda-13.1,pip-newest/nvidia/cu13}; do
  [ -x "$toolkit/bin/nvlink" ] || skip "no toolkit in $toolkit"
  targets=$("$toolkit/bin/nvlink" --help | grep -oE "'sm_[0-9]+[af]?'" | tr -d "'sm_" | sort -u)
  version=$("$toolkit/bin/ptxas" --version | sed -nE 's/.*release 12\.9.*/8.8/p; s/.*release 13(\.[0-9]+).*/9\1/p')
  for code in $targets; do
    [ ! -e "$code.fatbin" ] || continue
    printf '.version %s\n.target sm_%s\n.address_size 64\n.visible .entry k_%s() { ret; }\n' "$version" "$code" "$code" >k.ptx
    "$toolkit/bin/ptxas" -c -arch="sm_$code" k.ptx -o k.cubin 2>/dev/null
    "$toolkit/bin/fatbinary" -64 --device-c --create="$code.fatbin" --image3="kind=elf,sm=$code,file=k.cubin"
  done
  for target in $targets; do
    "$toolkit/bin/nvlink" -arch="sm_$target" ./*.fatbin -o nvlink.cubin 2>/dev/null
    taken=$(kernels nvlink.cubin)
    grep -qx "$target" <<<"$taken"
    mapfile -t files <<<"$taken"
    succeeds cuweld dlink --cuda-home "$toolkit" --arch "$target" -cubin "${files[@]/%/.fatbin}" -o cuweld.cubin
    same "$toolkit $target $(kernels cuweld.cubin)" "$toolkit $target $taken"
  done
done
