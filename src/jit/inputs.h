// Compiled inputs, which become modules. The link keeps its own copy of their device code.
#pragma once
#include "jit/link.h"

bool inputs_add_data(cuweld_link *link, const char *name, Span bytes);
bool inputs_add_file(cuweld_link *link, const char *path);
