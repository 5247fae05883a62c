// --tuning, once the real linker has written its output.
#pragma once
#include "host/select.h"
#include "options/link.h"

// Does nothing without that option. False after reporting an error.
bool tune_output(const Selection *selection, const LinkOptions *options, const char *draft);
