#!/usr/bin/env bash
# With no option, a link that nvcc can make has nvcc's bytes, words and status.
. "$(dirname "$0")/../support/modules.sh"

basics
both=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=sm_90')

# outcome NAME COMMAND...: keeps all that the command gives in the folder NAME.
outcome() {
  local status=0
  rm -rf "$1" linked && mkdir "$1"
  "${@:2}" -o linked >"$1/stdout" 2>"$1/stderr" || status=$?
  echo $status >"$1/status"
  [ ! -e linked ] || mv linked "$1"
}
is_nvccs() {
  outcome theirs nvcc "$@"
  outcome ours cuweld env nvcc "$@"
  diff -r theirs ours
  outcome ours cuweld nvcc "$@"
  diff -r theirs ours
}

is_nvccs -arch=sm_90 main.o ker.o -L. -ldev
is_nvccs "${both[@]}" --threads 2 main.o ker.o dev.o
is_nvccs -arch=sm_90 -dlink ker.o -L. -ldev
is_nvccs -arch=sm_90 -dlink -cubin ker.o dev.o -Xnvlink -v
is_nvccs "${both[@]}" -dlink ker.o dev.o
grep -q "SM Arch ('sm_80') not found" ours/stderr

# cuweld saw these links made, so the host link needs no nvlink to know that they are current.
succeeds cuweld -v --no-cache env nvcc -arch=sm_90 main.o ker.o libdev.a
same "$(grep -c 'nvlink -m64' out)" 1
cuweld env nvcc -arch=sm_90 -dlink dev.o ker.o -o link.o
succeeds cuweld -v g++ main.o ker.o dev.o link.o -L"$(cuda_lib)" -lcudart_static
says 'kept the device link in link.o'
says_not nvlink

# The user asked for these failures, though cuweld's own link would leave sm_80 out and succeed.
for fatal in '-Werror=all-warnings' '-Xnvlink=-Werror'; do
  is_nvccs "${both[@]}" $fatal -dlink ker.o dev.o
  [ "$(cat ours/status)" != 0 ]
done

# cuweld does not know what this option does to a link, so it mends nothing.
is_nvccs -arch=sm_90 -dlink -lib ker.o
grep -q 'Undefined reference' ours/stderr
