// `cuweld nvcc` is nvcc, run under cuweld. This finds that nvcc, and turns what cuweld's options
// ask for, and the words that nvcc would refuse, into words that it takes.
#pragma once
#include "driver/driver.h"
#include "driver/names.h"

// Tells the cuweld which the hook then starts that the user put it in front of this very line.
#define STAND_IN_VARIABLE "CUWELD_STAND_IN"
#define STAND_IN_ALONE "alone" // No outer cuweld will see the host links that follow
#define STAND_IN_NESTED "nested"

bool prepare_stand_in(Driver *driver, const Invocation *call);
