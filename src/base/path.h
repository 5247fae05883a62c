// Names of files, and questions about them that cannot fail.
#pragma once
#include "base/str.h"

const char *path_join(Arena *arena, const char *folder, const char *name); // An absolute name wins
const char *path_base(const char *path);
const char *path_folder(Arena *arena, const char *path); // "." for a bare name
const char *path_real(Arena *arena, const char *path);   // NULL if it does not exist
const char *path_absolute(Arena *arena, const char *path);
bool path_is_file(const char *path);
bool path_is_folder(const char *path);
bool path_is_program(const char *path);
bool path_is_binary(const char *path); // An ELF file, and so no script
bool path_same_file(const char *a, const char *b);
// The program as execvp would find it, or NULL.
const char *path_find_program(Arena *arena, const char *name);
// The matches, in version order: cuda-9 before cuda-13.
Strings path_glob(Arena *arena, const char *pattern);
// `path` with glob's special characters escaped.
const char *path_glob_quote(Arena *arena, const char *path);
// A variable's value, or NULL if it is unset or empty.
const char *env_value(const char *name);
