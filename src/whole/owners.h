// Which module's definition of each public name the plain link takes.
#pragma once
#include "whole/target.h"

// Sets `owners` and `undecided`. The plain link must have been run.
void target_find_owners(Context *ctx, Target *target);
