// Dependency files, in make's syntax.
#pragma once
#include "driver/driver.h"

typedef struct DepfileOptions {
  bool wanted;      // -MD or -MMD
  bool user_only;   // -MM or -MMD
  bool phony;       // -MP
  const char *path; // -MF, or NULL
  Strings targets;  // -MT and -MQ, as make should read them
} DepfileOptions;

// Takes -MD, -MMD, -MP, -MF, -MT or -MQ. False for any other name.
bool depfile_option(Arena *arena, DepfileOptions *options, const char *name, const char *value);
// The files in a rule that nvcc wrote: the source, then its headers.
Strings depfile_read(Arena *arena, const char *text);
// The rule that makes `object` depend on `files`.
Span depfile_rule(const Driver *driver, const DepfileOptions *options, const char *object,
                  const Strings *files);
// Whether a header is the system's or the toolkit's.
bool is_system_header(const Driver *driver, const char *path);
