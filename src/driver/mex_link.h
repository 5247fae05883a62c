// What keeps an interpreter safe from the link of a mex file.
#pragma once
#include "driver/driver.h"

bool is_mex_file(const char *path); // Or an oct file
// The words that `mkoctfile -p` prints for these variables, whose names spaces divide.
bool octave_variables(Driver *driver, const char *mkoctfile, const char *names, Strings *words);
// Adds to the driver's command what makes an unresolved symbol an error, unless it is Octave's.
bool add_octave_symbol_check(Driver *driver, const char *mkoctfile);
// An interpreter may have `path` loaded. This moves the file aside, so that no tool can write into
// it, and back when the context is freed if the link made no new one.
void set_aside(Driver *driver, const char *path);
// Does the same for a mex file that a compiler links with no mex or mkoctfile.
bool guard_direct_mex_link(Driver *driver, const Strings *words, const char *output);
