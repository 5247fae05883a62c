#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
refused() { fails "$@" -o result; [ ! -e result ]; same "$(grep -c 'cuweld: error' out)" 1; }

refused cuweld dlink ker.o absent.o
says absent.o 'No such file'
echo 'some text' >notes.o
refused cuweld dlink ker.o notes.o
says notes.o
for size in 30 700 $(($(stat -c%s dev.o) - 8)); do
  head -c "$size" dev.o >cut.o
  refused cuweld dlink ker.o cut.o
  says 'cut.o is damaged or cut off'
  refused cuweld g++ main.o ker.o cut.o
  says 'cut.o is damaged or cut off'
done
head -c 900 libdev.a >libcut.a
refused cuweld g++ main.o ker.o libcut.a
says libcut.a
refused cuweld g++ main.o ker.o -ldeb
says 'cannot find -ldeb'
refused cuweld --cuda-home /nowhere g++ main.o ker.o dev.o
says 'no CUDA toolkit' /nowhere --cuda-home

real=$CUDA_HOME
counting_toolkit 'echo "nvlink fatal : a new kind of fault in module-1.o"; exit 1'
refused cuweld g++ main.o ker.o dev.o
says 'a new kind of fault in dev.o'

rm -r counting
CUDA_HOME=$real
counting_toolkit "echo \"nvlink warning : SM Arch ('sm_90') not found in 'module-1.o'\""
refused cuweld g++ main.o ker.o dev.o
says "not found in 'dev.o'"
