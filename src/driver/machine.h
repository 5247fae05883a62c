// What a compile takes from this machine: nvcc, a host compiler for it, and the GPU to build for.
#pragma once
#include "driver/driver.h"

// Sets the driver's toolkit and nvcc.
bool find_nvcc(Driver *driver);
// A host compiler that nvcc supports, of the same GCC as `program` if there is one. `program` may
// be NULL. NULL after an error.
const char *find_host_compiler(Driver *driver, const char *program, bool check_version);
// Whether this nvcc lists the option in its help, as a newer one may for one that the table lacks.
bool nvcc_lists_option(Driver *driver, const char *word);
// The architectures of this machine's GPUs; empty if it has none.
Arches machine_arches(Driver *driver);
// The output of a command that must succeed and that depends on nothing but `key`. NULL, with
// nothing reported, if it failed.
const char *remembered_output(Driver *driver, Digest key, const Strings *argv);
