// What the files of the `device` room share, in the order in which a link uses them.
#pragma once
#include "device/device.h"

// ---- Before the plan is made (gather.c, accepted.c) ----

// Takes archive members into `now` until no other defines a symbol that is seen to be needed.
// `linked` are the modules that an earlier try put into its images, libraries' modules included.
bool gather_modules(Context *ctx, const DeviceRequest *request, const Modules *linked,
                    PlanRequest *now);
// Sets each module's `accepted` to those of `gpus` for which the linker takes its machine code for
// another chip. The linker runs once for each pair of architectures that is in doubt, and in most
// links none is.
bool accept_cubins(Context *ctx, CubinAcceptor acceptor, const Modules *modules,
                   const Arches *gpus);
// Calls accept_cubins for all the modules of a request, and every GPU that its plan may choose.
bool accept_cubins_of(Context *ctx, CubinAcceptor acceptor, const PlanRequest *request);

// ---- Running the tools (nvlink.c, empty_definitions.c, compress.c) ----

// The names that a job's arguments must give its results. Tools write their arguments into what
// they make, so a job names no path outside its own folder.
#define TOOL_OUTPUT "out.cubin"
#define TOOL_SIDE_OUTPUT "side.txt"

CubinAcceptor nvlink_acceptor(ToolRunner *tool_runner);
// Returns an object with just one of the modules that `ld -r` has merged into `holder`, and with
// that file's lists of what host code refers to. nvlink reads only the first module of an object.
Span nvlink_object_of_one(Arena *arena, const Module *module, const ElfFile *holder);
// Returns PTX that defines each variable as zeros, and each function as a trap. `toolkit` is the
// version of the toolkit that will assemble it, as 131 for CUDA 13.1, or 0.
Span empty_definitions_text(Arena *arena, const EmptyDefinitions *definitions, Arch arch,
                            unsigned toolkit);
// Compresses the `entries`, one for each of the image's architectures, and sets their `repacked`.
bool image_compress(Context *ctx, const Image *image, FatbinEntry *entries);

// ---- After a failure (log.c, lto_faults.c, nvlink.c) ----

// Whether the code has an instruction that this target lacks. The target also counts without its
// suffix, since LTO may drop that.
bool findings_lack_instruction(const ToolFindings *findings, Arch target);
// These report LTO-IR that is for a newer GPU than `target`, or from a newer CUDA than `toolkit`.
// Each returns true if it has reported an error.
bool report_lto_for_newer_gpu(Context *ctx, const Module *module, Arch target);
bool report_lto_of_newer_toolkit(Context *ctx, const Module *module, const FatbinEntry *entry,
                                 const Toolkit *toolkit);
// Reports each piece of LTO-IR that a failed run could not read, and returns whether there was any.
bool nvlink_report_unreadable(Context *ctx, const ToolRunner *tool_runner, const NvlinkRun *run);

// ---- The messages of the last try (outcome.c) ----

// Reports every fault of a failed link. Returns whether symbols that are defined twice are its only
// fault.
bool report_failed_link(Context *ctx, const DeviceRequest *request, const Plan *plan,
                        const ToolFindings *findings);
// Reports the warnings and notes of a link that succeeded.
void report_finished_link(Context *ctx, const Backend *backend, const Plan *plan,
                          const BuiltImages *built);
