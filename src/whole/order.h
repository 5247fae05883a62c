// The order of an image's modules bears on every cache key, but on the program only where weak
// definitions of one name differ. So -O puts the modules in an order of its own.
#pragma once
#include "plan/plan.h"

// Modules with rival definitions that may differ keep their order among themselves. An image in
// which some code shows no symbols keeps its order altogether.
void order_modules(Context *ctx, Image *image);
