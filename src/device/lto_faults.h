// NVIDIA's tools say little of LTO-IR that they cannot read: nvlink only "elfLink nvvm error". Once
// one has failed, these look for the cause in the headers of its inputs.
#pragma once
#include "format/module.h"
#include "toolkit/toolkit.h"

// Each gives whether it has reported an error.
bool report_lto_for_newer_gpu(Context *ctx, const Module *module, Arch target);
bool report_lto_of_newer_toolkit(Context *ctx, const Module *module, const FatbinEntry *entry,
                                 const Toolkit *toolkit);
