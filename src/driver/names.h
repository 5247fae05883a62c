// What a program or a source is, by its name: compilers themselves go by nothing else.
#pragma once
#include "base/context.h"

typedef enum ProgramKind {
  PROGRAM_OTHER,
  PROGRAM_C, // These three take GCC's options
  PROGRAM_CXX,
  PROGRAM_FORTRAN,
  PROGRAM_NVCC,
  PROGRAM_MEX,
  PROGRAM_MKOCTFILE,
} ProgramKind;

typedef struct Invocation {
  const char *launcher; // Such as ccache, or NULL
  const char *program;
  ProgramKind kind;
  Strings words; // After the program's name
} Invocation;

ProgramKind program_kind(Arena *arena, const char *program);
// GCC or clang itself, and no script or wrapper, whose effect may change while it stays the same.
bool is_real_compiler(Arena *arena, const char *program);
bool is_launcher(const char *program);
// The launcher and the program, then `words`.
Strings invocation_argv(Arena *arena, const Invocation *call, const Strings *words);

const char *suffix_of(const char *path); // With its dot, or ""
bool is_cxx_source(const char *path);
bool is_device_code_file(const char *path); // .fatbin, .cubin, .ptx or .ltoir
// With ".d": "out/a.o" gives "out/a.d".
const char *with_suffix(Arena *arena, const char *path, const char *suffix);
// The same without the folder, and with `_` for each character that a shell might act on.
const char *plain_name(Arena *arena, const char *path, const char *suffix);

// Adds to an error how to get a program, if that is known.
void suggest_package(Context *ctx, Diagnostic *error, const char *program);
// Reports that a program is not installed, and returns false.
bool report_missing_program(Context *ctx, const char *program);
