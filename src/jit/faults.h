// Why a link cannot be made, in the terms of its sources.
#pragma once
#include "jit/unit.h"

// Checks the prepared units for what nvJitLink would drop in silence, or crash on.
bool faults_check_units(cuweld_link *link, Units *units);
// The quoted name after each `lead` in nvJitLink's log.
void faults_add_names(Arena *arena, const char *log, const char *lead, Strings *names);
// An error if a unit is of a later major release than nvJitLink, which may accept it regardless.
bool faults_check_release(cuweld_link *link, const Units *units, const Linkage *done);
// These two return false.
bool faults_report_undefined(cuweld_link *link, Units *units, const Strings *symbols);
bool faults_report_failure(cuweld_link *link, Units *units, const Linkage *failed);
