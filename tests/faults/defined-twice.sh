#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

for name in one two; do dc $name <<<"__device__ int in_header; __device__ int $name() { return in_header; }"; done
basics
fails cuweld g++ main.o ker.o one.o two.o
says 'device variable `in_header` is defined twice' 'in one.o' 'in two.o' '`inline`' '`extern`'
says '`twice(int)` is undefined' # All faults come in one run

for name in one two; do dc $name -std=c++17 <<<"inline __device__ int in_header; __device__ int $name() { return in_header; }"; done
links_quietly main.o ker.o dev.o one.o two.o
