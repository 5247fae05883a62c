// `cuweld nvcc`: nvcc compiles, through the cache, and cuweld does its -dlink and link steps.
#pragma once
#include "driver/driver.h"
#include "driver/names.h"

bool prepare_nvcc(Driver *driver, const Invocation *call);
