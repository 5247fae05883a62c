// Which kind of command it is, and so who reads its line.
#pragma once
#include "driver/driver.h"

// Fills `driver` in even when it fails, since `messages` then holds the compile errors.
bool driver_prepare(Context *ctx, const DriverOptions *options, const Strings *words,
                    Driver *driver);
