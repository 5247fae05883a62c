// Running nvcc on sources, side by side.
#pragma once
#include "driver/source.h"

// Fills in each source. Every source is tried, so that one run shows all the errors.
bool compile_sources(Driver *driver, Compile *compile);
// Writes a source's output, unless nvcc has, and its dependency file if one is wanted.
bool source_save(Driver *driver, const Compile *compile, const SourceFile *source);
bool source_save_depfile(Driver *driver, const Compile *compile, const SourceFile *source,
                         const char *target);
// Puts each source's object in a temporary file, and that file's name at its place in `line`.
bool sources_place(Driver *driver, const Compile *compile, Strings *line);
