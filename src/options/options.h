// The `options` room turns words into typed data, so that no later phase reads a line again and no
// option is lost on the way. It knows three things: what the user asked of a link (LinkOptions),
// which options change generated code (Codegen), and nvcc's own options (NvccArguments).
#pragma once
#include "format/format.h"

// ---- What the user asked of a link ----

// What `cuweld dlink` writes.
typedef enum DeviceProduct {
  PRODUCT_OBJECT, // An object for a host link: the images, and code that registers them
  PRODUCT_FATBIN,
  PRODUCT_CUBIN,
  PRODUCT_PTX,
} DeviceProduct;

// How tightly the images of the old device links were packed, for a link that replaces them.
typedef struct OldPacking {
  uint64_t packed, unpacked; // Their sizes in bytes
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
  // --relink makes the build's device links anew, though they work. --keep-links trusts any that
  // covers its modules.
  bool relink, keep_links;
  bool join; // --join: function addresses and weak variables join the build's device links
  bool adds_no_libraries;
  bool optimize;
  const char *strategy; // "auto", "lto", "ptx", "plain" or NULL. Any of them implies `optimize`
  const char *launcher; // A command to put in front of each run of ptxas, or NULL
  const char *compress_mode; // One of COMPRESS_MODES, or NULL for the default
  OldPacking old_packing;
  bool shrink;
  bool is_final;      // No later link or load may need the output's modules. It implies `shrink`
  const char *tuning; // The path of a tuning file, or NULL
  bool guard_fpe;     // --guard-fpe: mask floating-point traps during calls into CUDA's libraries
  bool lto;           // nvcc's -dlto: use LTO-IR wherever a module has it
  DeviceProduct product;
} LinkOptions;

static inline bool options_optimize(const LinkOptions *options) {
  return options->optimize || options->strategy;
}

// Returns true if cuweld writes a program or shared library again after the real linker has made
// it.
static inline bool options_rewrite_output(const LinkOptions *options) {
  return options->shrink || options->tuning;
}

// Returns true if the user has asked for something that the build's own device link would not give.
// cuweld then makes that link itself, even where the build's works.
static inline bool options_take_links(const LinkOptions *options) {
  return options->relink || options->join || options_optimize(options) || options->lto ||
         options->arches.count || options->nvlink.count || options->ptxas.count ||
         options->compress_mode;
}

// ---- The options that change generated code (codegen.c) ----

// The options that change the results of arithmetic: --fmad, --ftz, --prec-div and --prec-sqrt.
typedef enum Numeric {
  NUMERIC_FMAD,
  NUMERIC_FTZ,
  NUMERIC_PRECISE_DIVISION,
  NUMERIC_PRECISE_ROOT,
  NUMERIC_COUNT,
} Numeric;

typedef enum Setting { SETTING_UNSAID, SETTING_OFF, SETTING_ON } Setting;

// The options that some code was compiled with, or is to be. A zeroed Codegen says nothing, and so
// agrees with any other.
typedef struct Codegen {
  Setting numerics[NUMERIC_COUNT];
  unsigned registers; // -maxrregcount, or 0
  bool line_info;
  bool ptxas_known;     // The next list is known, even if it is empty
  Strings ptxas;        // ptxas's other options that change code, each one word
  Strings ptxas_idle;   // Those that change only ptxas's messages or its threads
  const char *obstacle; // An option that no LTO link can be given, or NULL
} Codegen;

// Reads options for ptxas. A word may hold several, divided by commas, as in -Xptxas -O2,-v.
Codegen codegen_of_ptxas(Arena *arena, const Strings *words);
// Reads the options of a compile with NVRTC. Those that are not given get NVRTC's defaults.
Codegen codegen_of_nvrtc(Arena *arena, const Strings *options);
// Returns a module's options, as far as the module records them. A cubin from CUDA 12 with no PTX
// beside it records none.
Codegen codegen_of_module(Arena *arena, const Module *module);

// Returns the name of an option in which the two differ, so that one run of LTO cannot serve both,
// or NULL. Different register limits are no conflict, since the lower one satisfies both.
const char *codegen_conflict(const Codegen *a, const Codegen *b);
// Returns options that serve both `a` and `b`, which must not conflict.
Codegen codegen_join(Codegen a, const Codegen *b);
// Returns a module's options with those of the link's own line applied over them. The line's --fmad
// and register limit replace the module's, and its other options for ptxas are added.
Codegen codegen_under(Arena *arena, Codegen module, const Codegen *line);

// Returns the arguments that give ptxas these options.
Strings codegen_ptxas_words(Arena *arena, const Codegen *codegen);
// Returns the arguments that give an LTO link these options. `prefix` goes before each numeric one:
// it is "" for nvJitLink, and "-Xnvvm=" for nvlink.
Strings codegen_lto_words(Arena *arena, const Codegen *codegen, const char *prefix);

// ---- The options of an earlier device link (recorded.c) ----

// `cuweld dlink` writes its options into this section, which host linkers drop.
#define OPTIONS_SECTION ".cuweld.options"

typedef struct RecordedOptions {
  LinkOptions options;
  bool is_stated;      // cuweld made the link and stated them. If false, they come from its images
  bool drops_kernels;  // The link may have dropped some of its modules' kernels
  bool took_bare_lto;  // It took LTO-IR that is in no fatbin, and of which it holds no copy
  bool is_placeholder; // No link was made, and `options` are what its line asked for
  Strings lost;        // Recorded options that cuweld does not know, and so cannot give again
} RecordedOptions;

// Returns the contents of OPTIONS_SECTION for these options.
const char *recorded_options_text(Arena *arena, const RecordedOptions *recorded);
// Reads the options of a device link. `stated` is the contents of its OPTIONS_SECTION, and is empty
// if it has none. Returns false after reporting a damaged image.
bool recorded_options_read(Context *ctx, Span stated, const Fatbins *images,
                           RecordedOptions *recorded);
// Returns true if a link that was made with `had` has all that `wanted` asks for.
bool options_satisfy(const LinkOptions *had, const LinkOptions *wanted);
// Returns `options`, with whatever more `older` asks for. `older` is from a link that is replaced.
LinkOptions options_inherit(Arena *arena, LinkOptions options, const LinkOptions *older);

// ---- nvcc's options (nvcc_table.c) ----
// A table has each of nvcc's options, and what it means to a device link that cuweld makes. A line
// with an option that the table lacks is left to nvcc, or refused by `cuweld dlink`.

typedef enum NvccRole {
  NVCC_KNOWN, // A link acts on it, passes it to nvlink, or can safely ignore it
  NVCC_NOTED, // It is about nvcc's own steps, so a link notes that it has no effect
  NVCC_WHOLE, // nvcc must do the whole job, and `cuweld dlink` refuses it
} NvccRole;

typedef struct NvccOption {
  const char *name;      // "-ccbin"
  const char *long_name; // After two dashes: "compiler-bindir"
  // NULL for a flag. Otherwise "*" for any value, "#" for a number, or a list of the choices.
  const char *values;
  NvccRole role;
  // The word that nvcc gives nvlink for it, to which any value is joined. NULL if there is none.
  const char *nvlink;
} NvccOption;

// Finds an option by either of its names, with its dashes. Returns NULL if the table lacks it.
const NvccOption *nvcc_option(const char *name);

// ---- Reading nvcc's line (nvcc_line.c) ----

// An input file, or an option with its value.
typedef struct NvccArgument {
  const NvccOption *option; // NULL for an input, and for an option that the table lacks
  const char *name;  // The short name, such as "-ccbin" for --compiler-bindir. NULL for an input
  const char *value; // The input itself, or the option's value, or NULL
  Strings words;     // As they were written
  const char *fault; // Why nvcc would refuse it, or NULL
} NvccArgument;

typedef VEC(NvccArgument) NvccArguments;

#define NVCC_VARIABLES "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"

// Reads the one argument that starts at words[at].
NvccArgument nvcc_argument(Arena *arena, const Strings *words, size_t at);
// Reads every argument of `words`, and opens no options file.
NvccArguments nvcc_arguments(Arena *arena, const Strings *words);
// Reads all that nvcc would act on. That is `words` with those of NVCC_VARIABLES before and after
// them, and with each options file replaced by its contents. An nvcc that is given the result must
// not see the variables too.
bool nvcc_line_read(Context *ctx, const Strings *words, NvccArguments *arguments);
// Returns true if an options file is no regular file, such as a pipe. Reading the line would then
// use up words that nvcc could not read again.
bool nvcc_has_piped_options(Arena *arena, const Strings *words);
// If the words may be too long for a command line, moves them into a temporary options file.
bool nvcc_line_fit(Context *ctx, Strings *words);

// Returns true if the argument is one of `names`, which are short names divided by spaces.
bool nvcc_is(const NvccArgument *argument, const char *names);
// Returns the last argument that is one of `names`, or NULL.
const NvccArgument *nvcc_find(const NvccArguments *arguments, const char *names);
// Returns the words that another tool gets from the value of an option such as -Xcompiler.
Strings nvcc_tool_words(Arena *arena, const char *value);
// Returns the host compiler that -ccbin or NVCC_CCBIN names, or NULL.
const char *nvcc_named_host(Arena *arena, const NvccArguments *arguments);

// ---- What an nvcc line asks of its device link (nvcc_link.c) ----

// A device link that is a job of its own, as under `nvcc -dlink`, and not a step of a host link.
typedef struct DeviceStep {
  LinkOptions options;
  Strings inputs; // Files, -LFOLDER and -lNAME
  const char *output;
  // cuweld will see the host link too, so a link that cannot be completed here may be left to that
  // one.
  bool may_wait;
  // The architectures of a line that was written for nvcc, which passes over a module that lacks
  // one of them. Unless `options` name others, the link gets those of them that its modules can
  // serve.
  Arches wished;
  bool is_of_host_link; // It is the device half of a link by nvcc, whose host link follows at once
  bool lacks_modules;   // That host link will have modules that are not compiled yet
} DeviceStep;

// Adds to `options` the line's architectures, -dlto, its compression, and its options for nvlink
// and ptxas.
bool nvcc_link_options(Context *ctx, const NvccArguments *arguments, LinkOptions *options);
// If the argument is an input, a -L or a -l, adds it to `words` as a linker would take it. Returns
// false for any other argument.
bool nvcc_add_input(Arena *arena, const NvccArgument *argument, Strings *words);
// Returns the file that -o names, and otherwise `name` in the folder that -odir names.
const char *nvcc_output(Arena *arena, const NvccArguments *arguments, const char *name);
// Sets the step's output file, and the `product` in its options. Call it after the other options
// have been set.
void nvcc_step_output(Arena *arena, const NvccArguments *arguments, DeviceStep *step);
// Returns true if nvcc would pass an option that it does not know to the host compiler or linker.
// The second function asks about the compiler alone.
bool nvcc_forwards_unknown(const NvccArguments *arguments);
bool nvcc_forwards_to_compiler(const NvccArguments *arguments);

// ---- The line that nvcc gives nvlink (nvlink_line.c) ----

typedef struct NvlinkLine {
  Strings inputs;      // All its files, -LFOLDER and -lNAME
  Strings nvccs_files; // For each input of nvcc's own line, that file or its object
  const char *output;  // NULL for a virtual architecture
  Arch arch;
  bool has_siblings;  // nvcc runs nvlink for other architectures too
  bool warnings_fail; // It has -Werror
  Strings lenient;    // The words without the output and without -Werror
} NvlinkLine;

// `words` are nvlink's arguments, without its own name.
bool nvlink_line_read(Context *ctx, const Strings *words, NvlinkLine *line);
