#!/usr/bin/env bash
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

sample sample.o -dc -gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=[sm_90,compute_90]'
g++ -x c++ -c - -o main.o <<<'int main() {}'
nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 main.o sample.o -o app
succeeds cuweld inspect --size app
says 'relocatable machine code' sm_80 sm_90 'LARGEST KERNELS' '`cuweld shrink` would save'

same "$(query .size.total --size app)" "$(stat -c %s app)"
stored=$(query '[.code[].stored] | add' --summary app)
same "$(query '.size | [.stored.total, ([.architectures[].stored.total] | add), (.stored | .machine + .relocatable + .ptx)] | unique[]' --size app)" "$stored"
same "$(query '.size.kernels[0] | [.name, .builds, .code]' --size sample.o)" \
  "$(query '[.kernels[] | select(.name == "stacked(int*, int)")] | [.[0].name, length, (map(.code) | add)]' --kernels sample.o)"
same "$(query '[.size.shrink, .size.kernels]' --size --summary app)" '[null,[]]'

# The saving is the one that `shrink` makes.
for options in '' '--gpu H100'; do
  rm -f small
  # shellcheck disable=SC2086
  cuweld shrink $options app -o small >/dev/null
  # shellcheck disable=SC2086
  same "$(query .size.shrink.after --size $options app)" "$(stat -c %s small)"
done
