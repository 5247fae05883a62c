#!/usr/bin/env bash
. "$(dirname "$0")/../support/tune.sh"

echo 'int main() {}' >main.cpp
g++ -c main.cpp
tuning_for '"registers": 48'

# These compiles have no PTX but what cuweld keeps.
hungry_kernels >step.cu
real=(-gencode 'arch=compute_90,code=sm_90')
succeeds cuweld --tuning step.tuning nvcc "${real[@]}" -c step.cu -o whole.o
cuweld --tuning step.tuning nvcc "${real[@]}" -dc step.cu -o apart.o
ar rc libstep.a whole.o
applies() {
  succeeds cuweld --tuning step.tuning "$@" -o app
  same "$(cat out)" ''
  same "$(registers_of app)" 48
  cuweld inspect --summary app >out
  says_not compute_90
}
applies nvcc "${real[@]}" main.o whole.o
applies nvcc "${real[@]}" main.o apart.o
works ./app
applies g++ main.o -Wl,-u,_Z6launchv libstep.a
applies -O --shrink g++ main.o apart.o
works ./app

# One note has all that is amiss. The kernel in the unnamed namespace has another name after the move.
source_with() { hungry_kernels __global__ "$1" | sed '1i namespace {' | sed 's/^void launch/}\n&/'; }
source_with 1 | whole first
source_with 2 | whole moved
name=$(grep -aom1 '_ZN[0-9]*_GLOBAL__N_[a-z0-9_]*4stepEPd' first.o | sort -u)
cat >step.tuning <<END
{"schema": "cuweld-tuning", "version": 1, "kernels": [
  {"name": "$name", "arch": "sm_90", "registers": 40, "source": "0123456789ab"},
  {"name": "${name/4stepEPd/5otherEPi}", "arch": "sm_90", "loads": "cs", "toolkit": "11.8"},
  {"name": "_Z4gonev", "arch": "sm_90", "registers": 40},
  {"name": "_Z9elsewherev", "arch": "sm_80", "registers": 40}]}
END
succeeds cuweld --tuning step.tuning g++ main.o moved.o -o app
same "$(grep -c note: out)" 1
says 'step(double*)` for sm_90 is old: the kernel has changed' 'measured with CUDA 11.8' '`gone()` for sm_90 names no kernel'
says_not elsewhere
same "$(registers_of app)" 40
succeeds cuweld --tuning step.tuning g++ main.o -o host-only
same "$(cat out)" ''

damaged() {
  fails cuweld --tuning step.tuning touch ran
  says "$1"
  CUWELD_TUNING=step.tuning fails "$build/libexec/cuweld/ld" -shared moved.o -o ran
  says "$1"
  [ ! -e ran ]
}
printf '{\n  "schema": "cuweld-tuning",,\n' >step.tuning
damaged step.tuning:2:
tuning_for '"registers": "many"'
damaged 'step.tuning: kernels[0].registers must be'
tuning_for '"loads": "cv"'
damaged 'kernels[0].loads must be "cs" or "cg"'
sed -i 's/"version": 1/"version": 2/' step.tuning
damaged 'has version 2'
rm step.tuning
damaged 'cannot read'
