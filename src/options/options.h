// What other rooms may call of the `options` room.
#pragma once
#include "format/format.h"

// ---- codegen.c ----

typedef enum Numeric {
  NUMERIC_FMAD,
  NUMERIC_FTZ,
  NUMERIC_PRECISE_DIVISION,
  NUMERIC_PRECISE_ROOT,
  NUMERIC_COUNT,
} Numeric;

typedef enum Setting { SETTING_UNSAID, SETTING_OFF, SETTING_ON } Setting;

// A zeroed one says nothing, and so agrees with any other.
typedef struct Codegen {
  Setting numerics[NUMERIC_COUNT];
  unsigned registers; // -maxrregcount, or 0
  bool line_info;
  bool ptxas_known;
  Strings ptxas;        // ptxas's other options that change code, each one word
  Strings ptxas_idle;   // Those that change only its messages or its threads
  const char *obstacle; // An option that no LTO link can be given, or NULL
} Codegen;

// Each piece of each word is an option of ptxas's, as in -Xptxas -O2,-v.
Codegen codegen_of_ptxas(Arena *arena, const Strings *words);
Codegen codegen_of_nvrtc(Arena *arena, const Strings *options);
// As far as the module records them. A cubin of CUDA 12 with no PTX beside it records none.
Codegen codegen_of_module(Arena *arena, const Module *module);

// The name of an option that one run of LTO cannot give both, or NULL. Register limits are no such
// conflict, since the lower one keeps both.
const char *codegen_conflict(const Codegen *a, const Codegen *b);
// For two that do not conflict: what serves both.
Codegen codegen_join(Codegen a, const Codegen *b);
// A module's, with what the link's own line says in place of it or after it.
Codegen codegen_under(Arena *arena, Codegen module, const Codegen *line);

Strings codegen_ptxas_words(Arena *arena, const Codegen *codegen);
// For an LTO link. nvJitLink takes these as they are, and nvlink with "-Xnvvm=" as the `prefix` of
// the numeric ones.
Strings codegen_lto_words(Arena *arena, const Codegen *codegen, const char *prefix);

// ---- link ----
// The `options` room turns words into typed data, so that no later phase reads a line again and no
// option is lost on the way. It knows three things: what the user asked of a link (this file), what
// changes generated code (codegen.h), and nvcc's own options (nvcc_table.h).

// What `cuweld dlink` writes.
typedef enum DeviceProduct {
  PRODUCT_OBJECT, // For a host link: the images, with the code that registers them
  PRODUCT_FATBIN,
  PRODUCT_CUBIN,
  PRODUCT_PTX,
} DeviceProduct;

// How tightly the images of the links that this one replaces were packed.
typedef struct OldPacking {
  uint64_t packed, unpacked; // Bytes
  bool has_zstd;
} OldPacking;

#define COMPRESS_MODES "default|none|speed|balance|size"

typedef struct LinkOptions {
  const char *cuda_home; // Or NULL, to search
  Arches arches;         // Empty to take them from the inputs
  Strings nvlink;        // From -Xnvlink
  Strings ptxas;         // From -Xptxas: for the code that LTO or -O makes in the link
  bool no_cache;
  const char *jobs; // From -j, or NULL
  bool relink, keep_links;
  bool join; // Function addresses and weak variables join the build's device links too
  bool adds_no_libraries;
  bool optimize;
  const char *strategy; // "auto", "lto", "ptx", "plain" or NULL. Any of them implies `optimize`
  const char *launcher; // A command to put in front of each run of ptxas, or NULL
  const char *compress_mode; // One of COMPRESS_MODES, or NULL for the default
  OldPacking old_packing;
  bool shrink;
  bool is_final;      // No later link or load may need the output's modules. It implies `shrink`
  const char *tuning; // The path of a tuning file, or NULL
  bool guard_fpe;
  bool lto; // nvcc's -dlto: use LTO-IR wherever a module has it
  DeviceProduct product;
} LinkOptions;

static inline bool options_optimize(const LinkOptions *options) {
  return options->optimize || options->strategy;
}

// Whether cuweld writes a program or shared library again once the real linker has made it.
static inline bool options_rewrite_output(const LinkOptions *options) {
  return options->shrink || options->tuning;
}

// Whether the user has asked for something that the build's own device link would not give, so
// that cuweld makes that link even where it works.
static inline bool options_take_links(const LinkOptions *options) {
  return options->relink || options->join || options_optimize(options) || options->lto ||
         options->arches.count || options->nvlink.count || options->ptxas.count ||
         options->compress_mode;
}

// ---- nvcc_table.c ----
// nvcc's options, and what each means to a device link that cuweld makes. A line with an option
// that the table lacks is left to nvcc, or refused by `cuweld dlink`.

typedef enum NvccRole {
  NVCC_KNOWN, // A link reads it by name, gives nvlink its word, or has no use for it
  NVCC_NOTED, // It tells of nvcc's own steps, and a link says that it has no effect
  NVCC_WHOLE, // nvcc does the whole job, and `cuweld dlink` refuses it
} NvccRole;

typedef struct NvccOption {
  const char *name;      // "-ccbin"
  const char *long_name; // After two dashes: "compiler-bindir"
  const char *values;    // NULL for a flag. "*" for any, "#" for a number, or else the choices
  NvccRole role;
  const char *nvlink; // What nvcc gives nvlink: this word, with any value joined to it. Or NULL
} NvccOption;

// `name` is either of its names, with its dashes. NULL if the table lacks it.
const NvccOption *nvcc_option(const char *name);
bool nvcc_option_takes(const NvccOption *option, const char *value);

// ---- nvlink_line.c ----

typedef struct NvlinkLine {
  Strings inputs;      // All its files, -LFOLDER and -lNAME
  Strings nvccs_files; // One for each input of nvcc's line: that file, or its object
  const char *output;  // NULL for a virtual architecture
  Arch arch;
  bool has_siblings; // nvcc runs nvlink for other architectures too
  bool warnings_fail;
  Strings lenient; // The words without the output, and without what makes warnings fail
} NvlinkLine;

// `words` follow nvlink's name.
bool nvlink_line_read(Context *ctx, const Strings *words, NvlinkLine *line);

// ---- nvcc_line.c ----

typedef struct NvccArgument {
  const NvccOption *option; // NULL for an input, and for an option that the table lacks
  const char *name;  // The short name, such as "-ccbin" for --compiler-bindir. NULL for an input
  const char *value; // The input itself, or the option's value, or NULL
  Strings words;     // As they were written
  const char *fault; // Why nvcc would refuse it, or NULL
} NvccArgument;

typedef VEC(NvccArgument) NvccArguments;

#define NVCC_VARIABLES "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"

// The one that starts at words[at].
NvccArgument nvcc_argument(Arena *arena, const Strings *words, size_t at);
NvccArguments nvcc_arguments(Arena *arena, const Strings *words);
// All that nvcc would act on: `words` between those of NVCC_VARIABLES, with each options file's in
// its place. An nvcc that is given these must not see the variables too.
bool nvcc_line_read(Context *ctx, const Strings *words, NvccArguments *arguments);
// Whether reading the line would drain a pipe, which nvcc could then not read again.
bool nvcc_has_piped_options(Arena *arena, const Strings *words);
// `words` with each options file's in its place. nvlink has the same files as nvcc.
bool nvcc_files_expand(Context *ctx, const Strings *words, Strings *expanded);
// Moves the words into a temporary options file, if they may be too many for a command line.
bool nvcc_line_fit(Context *ctx, Strings *words);

// `names` are short names divided by spaces.
bool nvcc_is(const NvccArgument *argument, const char *names);
const NvccArgument *nvcc_find(const NvccArguments *arguments, const char *names); // The last one
// The names in a value, which commas divide.
Strings nvcc_list(Arena *arena, const char *value);
// The words that another tool gets from the value of -Xcompiler or its like.
Strings nvcc_tool_words(Arena *arena, const char *value);
// The host compiler that -ccbin or NVCC_CCBIN names, or NULL.
const char *nvcc_named_host(Arena *arena, const NvccArguments *arguments);

// ---- recorded.c ----

// `cuweld dlink` writes its options into this section, which host linkers drop.
#define OPTIONS_SECTION ".cuweld.options"

typedef struct RecordedOptions {
  LinkOptions options;
  bool is_stated;      // By cuweld. Else they are read from the images
  bool drops_kernels;  // The link may lack some
  bool took_bare_lto;  // It took LTO-IR that is in no fatbin, and of which it holds no copy
  bool is_placeholder; // No link was made, and these are what its line asked for
  Strings lost;        // Recorded options that cuweld does not know, and so cannot give again
} RecordedOptions;

const char *recorded_options_text(Arena *arena, const RecordedOptions *recorded);
// `stated` is the section's contents, and may be empty. False after reporting a damaged image.
bool recorded_options_read(Context *ctx, Span stated, const Fatbins *images,
                           RecordedOptions *recorded);
// Whether a link that was made with `had` has all that `wanted` asks for.
bool options_satisfy(const LinkOptions *had, const LinkOptions *wanted);
// `options`, and whatever more `older` asks for.
LinkOptions options_inherit(Arena *arena, LinkOptions options, const LinkOptions *older);

// ---- nvcc_link.c ----

// A device link that is a job of its own, as under -dlink.
typedef struct DeviceStep {
  LinkOptions options;
  Strings inputs; // Files, -LFOLDER and -lNAME
  const char *output;
  bool may_wait; // cuweld will see the host link too, so what does not resolve can be left to that
  // The architectures of a line that was written for nvcc, which passes over a module that lacks
  // one. The link has those that its modules serve, unless its options name others.
  Arches wished;
  bool is_of_host_link; // It is the first half of nvcc's own link, so that link follows at once
  bool lacks_modules;   // That link will have modules that are not compiled yet
} DeviceStep;

// Adds the line's architectures, -dlto, and its options for nvlink and ptxas.
bool nvcc_link_options(Context *ctx, const NvccArguments *arguments, LinkOptions *options);
// Adds the words of an input, a -L or a -l. False for any other argument.
bool nvcc_add_input(Arena *arena, const NvccArgument *argument, Strings *words);
// The file that -o names, or else `name` in the folder of -odir.
const char *nvcc_output(Arena *arena, const NvccArguments *arguments, const char *name);
// Sets the step's product and output. Its options must have been read.
void nvcc_step_output(Arena *arena, const NvccArguments *arguments, DeviceStep *step);
// Whether nvcc would give the host's tools an option that it does not know.
bool nvcc_forwards_unknown(const NvccArguments *arguments);
bool nvcc_forwards_to_compiler(const NvccArguments *arguments);
