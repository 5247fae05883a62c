// From a part's excerpts to the PTX that ptxas is given.
#pragma once
#include "whole/part.h"

// What each excerpt of this module needs beside it.
const Buffer *part_common_text(const Part *part, size_t module);
// A Worker that sets a part's `result`.
void part_make_text(void *part, Arena *lasting, Arena *scratch);
