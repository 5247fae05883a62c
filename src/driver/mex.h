// MATLAB's mex and Octave's mkoctfile. Where there is no MATLAB, `mex` means Octave's.
#pragma once
#include "driver/driver.h"
#include "driver/names.h"

bool prepare_mex(Driver *driver, const Invocation *call);
