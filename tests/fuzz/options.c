// Fuzzes the readers of short texts that people and tools write: nvcc's options, the options that a
// device link records, names of GPUs, dependency files and #include lines.
#include "tests/support/fuzz.h"

#include "cache/cache.h"
#include "driver/private.h"
#include "format/format.h"
#include "options/options.h"

static void read_as_nvcc(Context *ctx) {
  Strings words = {0}, inputs = {0};
  NvccArguments arguments;
  LinkOptions options = {0};
  fuzz_store(ctx);
  strings_add(ctx->arena, &words, "-optf", FUZZ_FILE);
  if (!nvcc_line_read(ctx, &words, &arguments) || !nvcc_link_options(ctx, &arguments, &options)) {
    require(error_count(ctx));
    return;
  }
  vec_each(argument, &arguments) nvcc_add_input(ctx->arena, argument, &inputs);
  Codegen codegen = codegen_of_ptxas(ctx->arena, &options.ptxas);
  words = codegen_lto_words(ctx->arena, &codegen, "");
  vec_each(word, &words) fuzz_touch_text(*word);
}

void fuzz_one(Context *ctx, Span input) {
  Arena *arena = ctx->arena;
  char *text = str_of_span(arena, input);
  Strings words = str_split(arena, text, " ");
  RecordedOptions recorded;
  GpuList gpus = {0};
  read_as_nvcc(ctx);
  fuzz_touch_text(codegen_of_nvrtc(arena, &words).obstacle);
  if (recorded_options_read(ctx, input, &(Fatbins){0}, &recorded))
    fuzz_touch_text(recorded_options_text(arena, &recorded));
  fuzz_touch_text(gpu_names_parse(arena, text, &gpus));
  words = depfile_read(arena, text);
  vec_each(word, &words) fuzz_touch_text(*word);
  Includes includes = includes_scan(arena, span_of_text(text));
  vec_each(include, &includes.list) fuzz_touch_text(include->name);
}
