// Runs of nvlink.
#pragma once
#include "device/accepted.h"
#include "device/log.h"
#include "device/toolbox.h"

// One module's code for the architecture being linked.
typedef struct LinkPiece {
  const Module *module;
  FatbinEntry entry;
  bool is_apart; // LTO-IR whose options are not the run's
} LinkPiece;

typedef struct NvlinkRun {
  Arch arch;
  Codegen lto;
  VEC(LinkPiece) pieces;
  const LinkOptions *options;
  const Strings *only_kept; // The kernels and variables to keep, or NULL for all
  Blanks blanks;
  bool makes_ptx;

  Span output;
  Findings findings;
} NvlinkRun;

// PTX or LTO-IR that is compiled by itself.
typedef struct LonePiece {
  LinkPiece *piece;
  Arch arch;
  const LinkOptions *options;
} LonePiece;

typedef VEC(LonePiece) LonePieces;

// The run that links an image's modules as they are, less those with no code for `arch`.
NvlinkRun nvlink_plain_run(Arena *arena, const Plan *plan, const Image *image, Arch arch);
// Makes a relocatable cubin of each, with its module's options, and gives the jobs that did so. One
// that the tool refused has not `succeeded`. NULL if a tool could not be run.
const ToolJob *compile_lone_pieces(Context *ctx, Toolbox *toolbox, const LonePieces *lones);
// Side by side. False if nvlink could not be run; a link that it refused has `findings.failed`.
bool nvlink_run(Context *ctx, Toolbox *toolbox, NvlinkRun *const *runs, size_t count);
// After a run: reports the LTO-IR that it failed to read, and gives whether there was any.
bool nvlink_report_unreadable(Context *ctx, const Toolbox *toolbox, const NvlinkRun *run);
CubinJudge nvlink_judge(Toolbox *toolbox);
// nvlink reads only the first module of an object. This is an object with one of the modules that
// `ld -r` has merged into `holder`, and with that file's lists of what host code refers to.
Span nvlink_object_of_one(Arena *arena, const Module *module, const ElfFile *holder);
