// Which variables keep their initial values, so that a load from one may be folded. PTX does not
// say. It takes two facts about the whole program: the host cannot set the variable, and no device
// code stores to it or lets its address escape.
#pragma once
#include "whole/summary.h"

// The target's summary, with `is_constant` set.
const ProgramSummary *summary_of(Arena *arena, const Target *target);
