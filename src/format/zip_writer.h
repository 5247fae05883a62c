// Writes a zip that is another one with some entries' contents replaced.
#pragma once
#include "format/zip.h"

// `paths` has a file for each entry whose contents are new, and NULL for each that is copied as it
// is stored. Names, order, times and permissions stay. `name` is what messages call `output`.
bool zip_rewrite(Context *ctx, const Zip *zip, const char *const *paths, const char *output,
                 const char *name);
