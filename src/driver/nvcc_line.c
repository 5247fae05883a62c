#include "driver/nvcc_line.h"

#include "base/buffer.h"
#include "base/path.h"
#include "driver/names.h"
#include "format/words.h"

#include <string.h>

typedef struct NvccOption {
  const char *name, *long_name;
  bool has_value;
} NvccOption;

// Each option that takes a value, and each flag that cuweld acts on under two names.
static const NvccOption options[] = {
    {"-o", "output-file", true},
    {"-odir", "output-directory", true},
    {"-include", "pre-include", true},
    {"-l", "library", true},
    {"-D", "define-macro", true},
    {"-U", "undefine-macro", true},
    {"-I", "include-path", true},
    {"-isystem", "system-include", true},
    {"-L", "library-path", true},
    {"-ccbin", "compiler-bindir", true},
    {"-arbin", "archiver-binary", true},
    {"-cudart", "cudart", true},
    {"-cudadevrt", "cudadevrt", true},
    {"-ldir", "libdevice-directory", true},
    {"-target-dir", "target-directory", true},
    {"-opt-info", "optimization-info", true},
    {"-O", "optimize", true},
    {"-Ofc", "Ofast-compile", true},
    {"-dopt", "dopt", true},
    {"-ftemplate-backtrace-limit", "ftemplate-backtrace-limit", true},
    {"-ftemplate-depth", "ftemplate-depth", true},
    {"-x", "x", true},
    {"-std", "std", true},
    {"-m", "machine", true},
    {"-Xcompiler", "compiler-options", true},
    {"-Xlinker", "linker-options", true},
    {"-Xarchive", "archive-options", true},
    {"-Xptxas", "ptxas-options", true},
    {"-Xnvlink", "nvlink-options", true},
    {"-Xcudafe", "cudafe-options", true},
    {"-Xcicc", "cicc-options", true},
    {"-Xfatbin", "fatbin-options", true},
    {"-static-global-template-stub", "static-global-template-stub", true},
    {"-device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", true},
    {"-t", "threads", true},
    {"-split-compile", "split-compile", true},
    {"-split-compile-extended", "split-compile-extended", true},
    {"-fdevice-time-trace", "fdevice-time-trace", true},
    {"-keep-dir", "keep-dir", true},
    {"-time", "time", true},
    {"-run-args", "run-args", true},
    {"-idp", "input-drive-prefix", true},
    {"-ddp", "dependency-drive-prefix", true},
    {"-dp", "drive-prefix", true},
    {"-MF", "dependency-output", true},
    {"-MT", "dependency-target-name", true},
    {"-arch", "gpu-architecture", true},
    {"-code", "gpu-code", true},
    {"-gencode", "generate-code", true},
    {"-rdc", "relocatable-device-code", true},
    {"-e", "entries", true},
    {"-maxrregcount", "maxrregcount", true},
    {"-ftz", "ftz", true},
    {"-prec-div", "prec-div", true},
    {"-prec-sqrt", "prec-sqrt", true},
    {"-fmad", "fmad", true},
    {"-default-stream", "default-stream", true},
    {"-Werror", "Werror", true},
    {"-diag-error", "diag-error", true},
    {"-diag-suppress", "diag-suppress", true},
    {"-diag-warn", "diag-warn", true},
    {"-hls", "host-linker-script", true},
    {"-brief-diag", "brief-diagnostics", true},
    {"-jtd", "jump-table-density", true},
    {"-device-stack-protector", "device-stack-protector", true},
    {"-compress-mode", "compress-mode", true},
    {"-frandom-seed", "frandom-seed", true},
    {"-sanitize", "sanitize", true},
    {"-optf", "options-file", true},
    {"-c", "compile", false},
    {"-dc", "device-c", false},
    {"-dw", "device-w", false},
    {"-dlink", "device-link", false},
    {"-nodlink", "no-device-link", false},
    {"-dlto", "dlink-time-opt", false},
    {"-E", "preprocess", false},
    {"-M", "generate-dependencies", false},
    {"-MM", "generate-nonsystem-dependencies", false},
    {"-MD", "generate-dependencies-with-compile", false},
    {"-MMD", "generate-nonsystem-dependencies-with-compile", false},
    {"-MP", "generate-dependency-targets", false},
    {"-r", "relocatable-link", false},
    {"-g", "debug", false},
    {"-pg", "profile", false},
    {"-v", "verbose", false},
    {"-V", "version", false},
    {"-h", "help", false},
    {"-clean", "clean-targets", false},
    {"-code-ls", "list-gpu-code", false},
    {"-arch-ls", "list-gpu-arch", false},
};

// These start like -l with its value joined.
static const char not_libraries[] = "-lib -link -lineinfo -lto -ltoir";

static const NvccOption *find_option(const char *name) {
  for (const NvccOption *option = options; option < options + countof(options); option++)
    if (str_equal(name, option->name) || str_equal(str_after(name, "--"), option->long_name))
      return option;
  return NULL;
}

static NvccArgument read_argument(Arena *arena, const Strings *words, size_t at) {
  const char *word = words->items[at];
  Strings written = {words->items + at, 1, 0};
  if (word[0] != '-' || !word[1]) return (NvccArgument){NULL, word, written};
  size_t length = strcspn(word, "=");
  const NvccOption *option = find_option(str_of_span(arena, span_of(word, length)));
  if (!option && strchr("lLIDUOo", word[1]) && !str_listed(word, not_libraries) &&
      !str_listed(word, "-objtemp -optix-ir"))
    return (NvccArgument){str_of_span(arena, span_of(word, 2)), word + 2, written};
  if (!option) return (NvccArgument){word + (word[1] == '-'), NULL, written};
  if (!option->has_value) return (NvccArgument){option->name, NULL, written};
  if (word[length]) return (NvccArgument){option->name, word + length + 1, written};
  if (at + 1 == words->count) return (NvccArgument){"", NULL, written};
  written.count = 2;
  return (NvccArgument){option->name, words->items[at + 1], written};
}

NvccArguments nvcc_arguments(Arena *arena, const Strings *words) {
  NvccArguments arguments = {0};
  for (size_t at = 0; at < words->count; at += vec_last(&arguments)->words.count)
    vec_push(arena, &arguments, read_argument(arena, words, at));
  return arguments;
}

bool nvcc_expand(Context *ctx, const Strings *words, Strings *expanded) {
  NvccArguments arguments = nvcc_arguments(ctx->arena, words);
  Strings marked = {0};
  vec_each(argument, &arguments) {
    if (!nvcc_is(argument, "-optf")) {
      strings_extend(ctx->arena, &marked, &argument->words);
      continue;
    }
    Strings files = nvcc_list(ctx->arena, argument->value);
    vec_each(file, &files) {
      if (!path_is_file(*file))
        return fail(ctx, "unreadable-input", "cannot read the options file %s", *file);
      vec_push(ctx->arena, &marked, str_format(ctx->arena, "@%s", *file));
    }
  }
  return words_expand(ctx, &marked, expanded);
}

static void add_variable(Arena *arena, Strings *words, const char *name) {
  if (!env_value(name)) return;
  Strings more = words_split(arena, span_of_text(env_value(name)));
  strings_extend(arena, words, &more);
}

Strings nvcc_with_environment(Arena *arena, const Strings *words) {
  Strings all = {0};
  add_variable(arena, &all, "NVCC_PREPEND_FLAGS");
  strings_extend(arena, &all, words);
  add_variable(arena, &all, "NVCC_APPEND_FLAGS");
  return all;
}

bool nvcc_is(const NvccArgument *argument, const char *names) {
  return argument->name && str_listed(argument->name, names);
}

const NvccArgument *nvcc_find(const NvccArguments *arguments, const char *names) {
  for (size_t i = arguments->count; i-- > 0;)
    if (nvcc_is(&arguments->items[i], names)) return &arguments->items[i];
  return NULL;
}

Strings nvcc_list(Arena *arena, const char *value) {
  Strings pieces = {0};
  for (const char *at = value; *at; at += *at == ',') {
    Buffer piece = {.arena = arena};
    for (bool quoted = false; *at && (quoted || *at != ','); at++) {
      if (*at == '"') {
        quoted = !quoted;
        continue;
      }
      if (*at == '\\' && at[1]) at++;
      buffer_add(&piece, at, 1);
    }
    if (piece.size) vec_push(arena, &pieces, buffer_text(&piece));
  }
  return pieces;
}

Strings nvcc_tool_words(Arena *arena, const char *value) {
  Strings pieces = nvcc_list(arena, value);
  return words_split(arena, span_of_text(strings_join(arena, &pieces, " ")));
}

const char *nvcc_named_host(Arena *arena, const NvccArguments *arguments) {
  const NvccArgument *named = nvcc_find(arguments, "-ccbin");
  const char *host = named ? named->value : env_value("NVCC_CCBIN");
  return host && path_is_folder(host) ? path_join(arena, host, "g++") : host;
}

Strings nvcc_include_folders(Arena *arena, const NvccArguments *arguments) {
  Strings folders = {0};
  vec_each(argument, arguments) {
    if (!nvcc_is(argument, "-I -isystem")) continue;
    Strings more = nvcc_list(arena, argument->value);
    strings_extend(arena, &folders, &more);
  }
  return folders;
}
