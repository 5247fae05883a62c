// A wheel for some GPUs gets a local version, so that neither pip nor a person takes it for the
// full one: demo-1.0+sm90-py3-none-linux_x86_64.whl. The version is in the file's name, in
// METADATA, and in the names of the folders NAME-VERSION.dist-info and NAME-VERSION.data.
#pragma once
#include "shrink/job.h"

bool is_wheel_name(Arena *arena, const char *name); // NAME-VERSION-PYTHON-ABI-PLATFORM.whl
// The value of the Version field in the text of METADATA. Empty if it has none.
Span metadata_version(Span metadata);
// The version for the output of the wheel called `name`, which has `version`. May change the
// output's path. Warns if a wheel that has lost GPUs has to keep its version.
const char *choose_version(Context *ctx, const char *name, const char *version,
                           ShrinkOutput *output);
// The path of an entry under a new version. `stem` is the old "NAME-VERSION".
const char *path_for_version(Arena *arena, const char *path, const char *stem, const char *version);
