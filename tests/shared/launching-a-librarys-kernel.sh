#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

launcher='#include "run.cuh"
__global__ void exported(int *out);
extern "C" int run_exported() { RUN(exported); }'
kernel='__global__ void exported(int *out) { *out = 42; }'
main_of run_exported
nvcc --help >out
grep -q device-entity-has-hidden out || use_toolkit 13.1
compile() { dc exported "$1" <<<"$kernel"; dc launcher "$1" <<<"$launcher"; library exported exported.o; }

compile -device-entity-has-hidden-visibility=true
fails cuweld g++ main.o launcher.o libexported.so
says 'launcher.o launches kernel `exported(int*)`' -device-entity-has-hidden-visibility=false
compile -device-entity-has-hidden-visibility=false
program main.o launcher.o -lexported
