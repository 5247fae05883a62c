// Links for a processor that cuweld has no code for, and links that mix two processors.
#pragma once
#include "link/taken.h"

// For a link whose processor has no templates. True if its line can run untouched.
bool pass_other_processor(const Selection *selection, const LinkOptions *options);
// Reports each object with device code that is for another processor than the link.
bool check_processors(const Selection *selection);
