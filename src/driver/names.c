// Tells what a program or a source is by its name, which is all that compilers themselves go by. It
// also has the helpers for file names' suffixes, and says how to get a program that is missing.
#include "driver/private.h"

#include <ctype.h>
#include <string.h>

static const struct {
  ProgramKind kind;
  const char *names;
} programs[] = {
    {PROGRAM_NVCC, "nvcc"},
    {PROGRAM_MEX, "mex"},
    {PROGRAM_MKOCTFILE, "mkoctfile"},
    {PROGRAM_C, "cc gcc clang icx icc amdclang armclang mpicc mpigcc mpiicx mpiicc h5cc h5pcc"},
    {PROGRAM_CXX, "c++ g++ CC clang++ icpx icpc dpcpp amdclang++ armclang++ mpic++ mpicxx mpiCC "
                  "mpigxx mpiicpx mpiicpc h5c++"},
    {PROGRAM_FORTRAN, "gfortran f77 f95 flang ifx ifort ftn amdflang armflang mpif77 mpif90 mpifc "
                      "mpifort mpiifx mpiifort h5fc h5pfc caf"},
};

// A name may have a target before the tool, and a version or a variant after it, as in
// x86_64-linux-gnu-g++-12 and mpif90.openmpi.
static ProgramKind kind_of_name(Arena *arena, const char *name) {
  Strings pieces = str_split(arena, name, "-.");
  while (pieces.count && (isdigit((unsigned char)**vec_last(&pieces)) ||
                          str_listed(*vec_last(&pieces), "openmpi mpich new posix")))
    pieces.count--;
  // nvcc, mex and mkoctfile may have only a Linux target before them, since a script named
  // build-mex is no mex. A compiler may have anything there: a wrong guess then matters only to .cu
  // files.
  bool is_plain = pieces.count == 1 || strstr(name, "-linux-");
  for (size_t i = 0; pieces.count && i < countof(programs); i++)
    if (str_listed(*vec_last(&pieces), programs[i].names) &&
        (is_plain || programs[i].kind <= PROGRAM_FORTRAN))
      return programs[i].kind;
  return PROGRAM_OTHER;
}

ProgramKind program_kind(Arena *arena, const char *program) {
  ProgramKind kind = kind_of_name(arena, path_base(program));
  if (kind != PROGRAM_OTHER) return kind;
  const char *path = path_find_program(arena, program);
  const char *real = path ? path_real(arena, path) : NULL;
  return real ? kind_of_name(arena, path_base(real)) : PROGRAM_OTHER;
}

bool is_real_compiler(Arena *arena, const char *program) {
  const char *path = path_find_program(arena, program),
             *real = path ? path_real(arena, path) : NULL;
  Strings pieces = str_split(arena, real ? path_base(real) : NULL, "-");
  while (pieces.count && isdigit((unsigned char)**vec_last(&pieces))) pieces.count--;
  return pieces.count && str_listed(*vec_last(&pieces), "gcc g++ cc c++ gfortran clang clang++") &&
         path_is_binary(real);
}

bool is_launcher(const char *program) {
  return str_listed(path_base(program), "ccache sccache distcc icecc");
}

Strings invocation_argv(Arena *arena, const Invocation *call, const Strings *words) {
  Strings argv = {0};
  if (call->launcher) vec_push(arena, &argv, call->launcher);
  vec_push(arena, &argv, call->program);
  strings_extend(arena, &argv, words);
  return argv;
}

const char *suffix_of(const char *path) {
  const char *base = path_base(path), *dot = strrchr(base, '.');
  return dot && dot != base ? dot : base + strlen(base);
}

bool is_cxx_source(const char *path) {
  return str_listed(suffix_of(path), ".cc .cp .cpp .cxx .c++ .C .CPP .ii");
}

bool is_device_code_file(const char *path) {
  return str_listed(suffix_of(path), ".fatbin .cubin .ptx .ltoir");
}

const char *with_suffix(Arena *arena, const char *path, const char *suffix) {
  return str_format(arena, "%.*s%s", (int)(suffix_of(path) - path), path, suffix);
}

const char *plain_name(Arena *arena, const char *path, const char *suffix) {
  char *name = str_copy(arena, with_suffix(arena, path_base(path), suffix));
  for (char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && !strchr("._-+", *at)) *at = '_';
  return name;
}

void suggest_package(Context *ctx, Diagnostic *error, const char *program) {
  static const struct {
    const char *names, *source;
  } sources[] = {
      {"gcc cc", "apt install gcc"},
      {"g++ c++", "apt install g++"},
      {"gfortran f95", "apt install gfortran"},
      {"clang clang++", "apt install clang"},
      {"icx icpx", "conda install -c conda-forge dpcpp_linux-64"},
      {"ifx", "conda install -c conda-forge ifx_impl_linux-64"},
      {"mpicc mpicxx mpic++ mpif90 mpifort", "apt install libopenmpi-dev"},
      {"mkoctfile", "apt install octave-dev"},
      {"mex", "put MATLAB's bin folder on PATH, or for Octave: apt install octave-dev"},
      {"make", "apt install make"},
      {"cmake", "apt install cmake"},
      {"ninja", "apt install ninja-build"},
      {"meson", "apt install meson"},
      {"cargo rustc", "apt install cargo"},
      {"go", "apt install golang-go"},
      {"pip pip3", "apt install python3-pip"},
      {"ccache", "apt install ccache"},
  };
  for (size_t i = 0; i < countof(sources); i++)
    if (str_listed(path_base(program), sources[i].names))
      report_fix(ctx, error, "to get it: %s", sources[i].source);
}

bool report_missing_program(Context *ctx, const char *program) {
  suggest_package(ctx,
                  report(ctx, SEVERITY_ERROR, "missing-tool", "cannot run %s: %s", program,
                         strchr(program, '/') ? "there is no such program" : "it is not on PATH"),
                  program);
  return false;
}
