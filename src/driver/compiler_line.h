// The line of a compiler that takes GCC's options.
#pragma once
#include "driver/driver.h"
#include "driver/names.h"

bool prepare_compiler(Driver *driver, const Invocation *call);
