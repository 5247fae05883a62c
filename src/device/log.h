// The one reader of what nvlink, nvJitLink and ptxas say. They share their messages, and none can
// be taken at its exit status: each has lost code, or made some up, and reported success.
#pragma once
#include "format/arch.h"

// A function that needs more registers than a kernel that calls it may use.
typedef struct RegisterFault {
  const char *kernel, *callee;
  unsigned allowed, needed;
} RegisterFault;

// A kernel with too much static shared memory.
typedef struct SharedFault {
  const char *kernel;
  unsigned size, room;
} SharedFault;

// What the runs of a link said, each thing once however many architectures said it.
typedef struct Findings {
  bool failed;
  bool constant_overflow;
  bool too_new;                  // An input is newer than the tool
  bool used_device_runtime;      // An LTO link took it from libcudadevrt.a by itself
  bool unknown_arch;             // The tool cannot link for the architecture
  Arches lacking_targets;        // Those that lack an instruction of the code
  Strings undefined, duplicates; // Symbols
  Strings mismatched;            // Symbols whose prototypes or sizes differ between modules
  VEC(SharedFault) shared;
  Strings unknown_stacks; // Kernels
  VEC(RegisterFault) registers;
  Strings explained;                 // The error lines that the fields above come from
  Strings errors, warnings, remarks; // Lines that cuweld does not know
} Findings;

// Adds to `findings`. `succeeded` is what the tool itself says of the run.
void log_read(Arena *arena, const char *log, bool succeeded, Findings *findings);
void findings_add(Arena *arena, Findings *findings, const Findings *more);
// One line that says why a run failed.
const char *findings_cause(const Findings *findings);
bool log_warns(const char *log);
// Whether a run failed for want of registers, shared memory or constant memory.
bool findings_pass_a_limit(const Findings *findings);
// Whether the code has an instruction that this target lacks. LTO may drop a target's suffix.
bool findings_lack_instruction(const Findings *findings, Arch target);
