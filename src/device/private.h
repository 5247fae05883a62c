// What the files of the `device` room share, and no other room may call.
#pragma once
#include "device/device.h"

// ---- accepted.c ----

// Sets each module's `accepted`, among these GPUs. The linker runs once for each pair of
// architectures that is in doubt, and in most links none is.
bool accept_cubins(Context *ctx, CubinAcceptor judge, const Modules *modules, const Arches *gpus);
// The same for all the modules of a request, and every GPU that its plan may choose.
bool accept_cubins_of(Context *ctx, CubinAcceptor judge, const PlanRequest *request);

// ---- blanks.c ----

// PTX that defines each variable as zeros, and each function as a trap. `toolkit` is the version of
// the one that will assemble it, as 131 for CUDA 13.1, or 0.
Span blanks_text(Arena *arena, const EmptyDefinitions *blanks, Arch arch, unsigned toolkit);

// ---- compress.c ----

// Sets `repacked` in the entries, one for each of the image's architectures.
bool image_compress(Context *ctx, const Image *image, FatbinEntry *entries);

// ---- log.c ----

// Whether the code has an instruction that this target lacks. LTO may drop a target's suffix.
bool findings_lack_instruction(const ToolFindings *findings, Arch target);

// ---- lto_faults.c ----

// Each gives whether it has reported an error.
bool report_lto_for_newer_gpu(Context *ctx, const Module *module, Arch target);
bool report_lto_of_newer_toolkit(Context *ctx, const Module *module, const FatbinEntry *entry,
                                 const Toolkit *toolkit);

// ---- toolbox.c ----

// The names that a job's arguments give its results. Tools write their arguments into what they
// make, so a job names no path outside its folder.
#define TOOL_OUTPUT "out.cubin"
#define TOOL_SIDE_OUTPUT "side.txt"

// ---- nvlink.c ----

// After a run: reports the LTO-IR that it failed to read, and gives whether there was any.
bool nvlink_report_unreadable(Context *ctx, const ToolRunner *tool_runner, const NvlinkRun *run);
CubinAcceptor nvlink_judge(ToolRunner *tool_runner);
// nvlink reads only the first module of an object. This is an object with one of the modules that
// `ld -r` has merged into `holder`, and with that file's lists of what host code refers to.
Span nvlink_object_of_one(Arena *arena, const Module *module, const ElfFile *holder);

// ---- gather.c ----

// `linked` are libraries' modules that an earlier try put into an image.
bool gather_modules(Context *ctx, const DeviceRequest *request, const Modules *linked,
                    PlanRequest *now);

// ---- verdict.c ----
// What a device link says once it has been tried for the last time.

// Returns whether symbols that are defined twice are its only fault.
bool report_failed_link(Context *ctx, const DeviceRequest *request, const Plan *plan,
                        const ToolFindings *findings);
void report_finished_link(Context *ctx, const Backend *backend, const Plan *plan,
                          const BuiltImages *built);
