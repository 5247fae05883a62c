// A link's sources and inputs as a request to the device link, and the checks of its result.
#pragma once
#include "jit/link.h"

// The sources must have been compiled. Sets the product's `code`, and the `messages` that go with
// it.
bool resolve_and_link(cuweld_link *link, Product *product);
// The architecture that the link starts from. It gets a suffix later if the code needs one.
Arch resolve_target(const cuweld_link *link);
