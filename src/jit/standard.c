// Gives NVRTC the standard headers of C and C++, which it lacks, and suggests a fix when a compile
// fails on any other header. The headers' text is in standard_headers.cuh.
#include "jit/private.h"

#include <string.h>

// The text of standard_headers.cuh, which cmake/Library.cmake turns into this array.
extern const char cuweld_standard_headers[];

// Makes one header from the text between `start` and `end`, with its name in place of each @. A
// #line directive names the header, so that no message or line table holds the temporary folder
// that it is written to.
static StandardHeader header_of(Arena *arena, const char *name, const char *start,
                                const char *end) {
  Buffer text = {.arena = arena};
  buffer_format(&text, "#line 1 \"%s\"", name);
  for (const char *at; (at = memchr(start, '@', (size_t)(end - start))); start = at + 1)
    buffer_format(&text, "%.*s%s", (int)(at - start), start, name);
  buffer_add(&text, start, (size_t)(end - start));
  return (StandardHeader){name, buffer_text(&text)};
}

StandardHeaders standard_headers(Arena *arena) {
  static const char mark[] = "\n//// ";
  StandardHeaders headers = {0};
  for (const char *at = strstr(cuweld_standard_headers, mark); at;) {
    const char *start = at;
    while (str_starts(start, mark)) start = strchr(start + 1, '\n');
    Strings names = str_split(arena, str_of_span(arena, span_of(at, (size_t)(start - at))), "/ \n");
    at = strstr(start, mark);
    vec_each(name, &names)
      vec_push(arena, &headers, header_of(arena, *name, start, at ? at : strchr(start, 0)));
  }
  return headers;
}

// Returns the name of the header that NVRTC could not find, or NULL if its log tells of none.
static const char *missing_header(Arena *arena, const char *log) {
  static const char *const leads[] = {"cannot open source file \"",
                                      "could not open source file \""};
  for (size_t i = 0; i < countof(leads); i++) {
    const char *name = strstr(log, leads[i]);
    if (!name) continue;
    name += strlen(leads[i]);
    return str_of_span(arena, span_of(name, strcspn(name, "\"")));
  }
  return NULL;
}

static void clean(void *scratch) { context_clean(scratch); }

// Compiles with the standard headers in a temporary folder, last on the include path. They cannot
// be given in memory, because NVRTC prefers such a header to every file, even one beside the
// source. The folder is removed at once, since a program need not free its links before it ends.
static bool compile_with(Context *ctx, const NvLibraries *libraries, Compilation *compilation,
                         const StandardHeaders *headers) {
  Context scratch = {.arena = ctx->arena};
  arena_hold(ctx->arena, &(ArenaHold){.release = clean, .data = &scratch});
  bool ok = true;
  vec_each(header, headers)
    ok = ok && temp_write(&scratch, header->name, span_of_text(header->text));
  if (ok)
    vec_push(ctx->arena, &compilation->options, str_format(ctx->arena, "-I%s", scratch.temp_dir));
  ok = ok && nvrtc_compile(ctx, libraries, compilation);
  arena_release(ctx->arena);
  report_all(ctx, &scratch.diagnostics);
  return ok;
}

bool standard_compile(Context *ctx, const NvLibraries *libraries, Compilation *compilation) {
  if (!nvrtc_compile(ctx, libraries, compilation)) return false;
  const char *missing =
      compilation->code.size ? NULL : missing_header(ctx->arena, compilation->log);
  if (!missing) return true;
  StandardHeaders headers = standard_headers(ctx->arena);
  vec_each(header, &headers) {
    if (str_equal(header->name, missing))
      return compile_with(ctx, libraries, compilation, &headers);
  }
  return true;
}

// The fixes for a missing header. The first row whose patterns match the header's name is used.
static const struct {
  const char *names, *fix;
} fixes[] = {
    {"cuweld_fft.cuh lto_database.hpp.inc",
     "call cuweld_link_add_fft for each FFT that the source uses, before the link is finished"},
    {"cuda/* nv/* cub/* thrust/*",
     "install CCCL, or a newer one: pip install -U 'cuda-toolkit[cccl]'"},
    {"cuda_fp* cuda_bf* cuda_runtime* cuda.h cooperative_groups* crt/* mma.h vector_types.h",
     "install the toolkit's headers: pip install 'cuda-toolkit[cudart,crt,cccl]'"},
    {"any cctype ctype.h cerrno errno.h cfenv fenv.h clocale locale.h compare complex.h "
     "condition_variable "
     "csetjmp setjmp.h csignal signal.h cwchar wchar.h deque exception filesystem format "
     "forward_list "
     "fstream future iomanip ios iosfwd iostream istream list locale map memory_resource mutex "
     "omp.h "
     "ostream print pthread.h queue regex set shared_mutex sstream stack stdexcept streambuf "
     "string "
     "sys/* system_error thread typeindex typeinfo unistd.h unordered_map unordered_set valarray "
     "vector",
     "which device code cannot use, put the #include, and the code that needs it, under #ifndef "
     "__CUDACC_RTC__"},
    {"*", "give its folder among the source's options as -IFOLDER, or its text to "
          "cuweld_link_add_header"},
};

void standard_suggest(Context *ctx, Diagnostic *error, const char *log) {
  const char *missing = missing_header(ctx->arena, log);
  for (size_t i = 0; missing && !error->fix && i < countof(fixes); i++)
    if (str_listed(missing, fixes[i].names))
      report_fix(ctx, error, "for %s, %s", missing, fixes[i].fix);
  if (!error->fix && strstr(log, "more than one instance of overloaded") &&
      strstr(log, "cuda::std::"))
    report_fix(ctx, error,
               "if the source has `using namespace std`, write that call with std:: in front");
  if (!error->fix && strstr(log, "not allowed in JIT mode"))
    report_fix(ctx, error,
               "put host code under #ifndef __CUDACC_RTC__, or give the option -default-device to "
               "make device code of all that is not marked");
}
