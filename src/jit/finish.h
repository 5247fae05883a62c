// Finishing a link: from the cache, or by compiling and linking.
#pragma once
#include "jit/link.h"

// Sets the link's `product`.
bool link_finish(cuweld_link *link);
// Sets one source's `product`, with no use of nvJitLink.
bool link_compile_alone(cuweld_link *link, Source *source);
