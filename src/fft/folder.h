// The folder that `cuweld fft` writes.
#pragma once
#include "fft/database.h"

// Replaces the folder's database, whole or not at all, and leaves its other files alone.
bool database_write(Context *ctx, const char *folder, const FftDatabase *database,
                    const char *header);
