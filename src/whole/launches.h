// A launch that works after the plain link must work under -O. So each kernel of the result is
// compared with the plain link's, and the optimiser is held back where one needs more.
#pragma once
#include "format/resources.h"
#include "whole/part.h"

// The most registers that allow each launch which works with the plain link's kernel.
unsigned register_limit(const Kernel *plain, Arch arch, bool is_cooperative);
// False if `link`, of these parts, will not do. The target then has more restraints for another
// round, or else `failure` says why none would help.
bool launches_are_kept(Context *ctx, Target *target, const ProgramSummary *summary,
                       const PartList *parts, const NvlinkRun *link, const char **failure);
