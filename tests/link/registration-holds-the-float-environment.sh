#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

basics
host runtime <<'END'
// A runtime that divides by zero, under a program that traps it from its first constructor on.
#define _GNU_SOURCE
#include <fenv.h>
static volatile double zero, result;
static void *handle;
__attribute__((constructor(101))) static void trap(void) { feenableexcept(FE_DIVBYZERO); }
void **__wrap___cudaRegisterFatBinary(void *image) { result = 1 / zero; return &handle; }
void __wrap___cudaRegisterFunction(void) { result = 1.0L / zero; }
void __wrap___cudaRegisterVar(void) {}
void __wrap___cudaRegisterFatBinaryEnd(void) {}
void __wrap___cudaUnregisterFatBinary(void) {}
int main(void) { return fegetexcept() != FE_DIVBYZERO || fetestexcept(FE_DIVBYZERO); }
END
cuweld g++ runtime.o ker.o dev.o -Wl,--wrap=__cuda{RegisterFatBinary{,End},RegisterFunction,RegisterVar,UnregisterFatBinary} -o app
./app
