// What other rooms may call of the `format` room.
#pragma once
#include "elf/elf.h"

// ---- arch.c ----

typedef struct Arch {
  unsigned number; // 90 for sm_90
  char suffix;     // 'a' (this chip alone), 'f' (its family) or 0
} Arch;

typedef VEC(Arch) Arches;

// Takes 90, 9.0, 90a, sm_90, compute_90, lto_90, and CMake's 90-real and 90-virtual.
bool arch_parse(const char *text, Arch *arch);
// Adds a list divided by commas, semicolons or spaces. Returns the first bad word, or NULL.
const char *arches_parse(Arena *arena, const char *text, Arches *arches);
const char *arch_name(Arena *arena, const char *prefix, Arch arch); // With "sm_": "sm_90a"
const char *arches_text(Arena *arena, const Arches *arches);        // "sm_80, sm_90a"
bool arch_equal(Arch a, Arch b);
bool arches_contain(const Arches *arches, Arch arch);
void arches_add(Arena *arena, Arches *arches, Arch arch); // Keeps them sorted, each once

// Whether machine code built for `code` runs on the chip `gpu`.
bool arch_cubin_runs_on(Arch code, unsigned gpu);
// The number by which CUDA 13 knows the chip: 110 for CUDA 12's sm_101.
unsigned arch_later_number(unsigned number);
// Whether PTX or LTO-IR written for `code` can be compiled for the chip `gpu`.
bool arch_source_runs_on(Arch code, unsigned gpu);
// Whether an image labelled `target` may hold code that needs the suffix of `code`.
bool arch_suffix_allows(Arch target, Arch code);
// Goes on to the same chip's next target, which has more instructions and may serve fewer GPUs:
// sm_100, sm_100f, sm_100a. False if there is none.
bool arch_narrow(Arch *arch);

// ---- code_traces.c ----

#define TILE_IR_MAGIC "\x7fTileIR"

bool has_fatbin_magic(Context *ctx, Span bytes);
bool has_fatbin_header(Context *ctx, Span bytes); // Too long to turn up in other data by chance
// True of a file that is device code, or has the start of a fatbin, a cubin or PTX anywhere, or is
// an object whose device code the host's -flto hides. PTX counts only in a host binary, since
// scripts and their caches quote it.
bool may_hold_device_code(Context *ctx, Span bytes);

// ---- final.c ----

// The last word of the module's wrapper that starts at `offset` of this section, or 0.
uint64_t wrapper_mark(Span section, uint64_t offset);
// Whether that is the mark of a file that was shrunk for good.
bool wrapper_is_final(Span section, uint64_t offset);
// It also counts a module of a foreign library that has lost code, and kept its fingerprint.
bool elf_has_final_module(const ElfFile *elf);

// ---- kind.c ----

typedef enum FileKind {
  FILE_OTHER, // To a host linker, a script
  FILE_OBJECT,
  FILE_SHARED, // A shared library, or a position-independent program
  FILE_PROGRAM,
  FILE_FOREIGN_ELF, // Not 64-bit little-endian, or with no whole header
  FILE_ARCHIVE,
  FILE_BITCODE, // LLVM's, from clang -flto
  FILE_FATBIN,
  FILE_CUBIN,
  FILE_PTX,
  FILE_LTOIR,
} FileKind;

FileKind file_kind(Span bytes);
bool file_kind_is_device_code(FileKind kind);

// ---- ptx_lexer.c ----

typedef enum TokenKind {
  TOKEN_END,
  TOKEN_WORD,      // ld.param.u32, %tid.x, $L__BB0_1
  TOKEN_DIRECTIVE, // .reg
  TOKEN_INTEGER,
  TOKEN_REAL,
  TOKEN_STRING,
  TOKEN_MARK, // One character of punctuation
} TokenKind;

typedef struct Lexer {
  Span source;
  size_t start, end; // Of the token
  size_t previous_end;
  TokenKind kind;
  Buffer token;
  uint64_t integer;
  const char *problem;
} Lexer;

Lexer lexer_open(Arena *arena, Span source);
void lexer_next(Lexer *lexer);
// Records the first fault, with its line.
void lexer_fail(Lexer *lexer, const char *what);

// The token's text, until the next token.
static inline const char *lexer_text(const Lexer *lexer) { return (const char *)lexer->token.data; }
bool lexer_at(const Lexer *lexer, const char *text);
bool lexer_accept(Lexer *lexer, const char *text);
void lexer_expect(Lexer *lexer, const char *text);
uint64_t lexer_take_integer(Lexer *lexer);
// The source from `start` to the end of the last token that was taken.
Span lexer_since(const Lexer *lexer, size_t start);
// Passes a bracketed group, from its opening bracket. True if the directive `sought` was in it.
bool lexer_skip_group(Lexer *lexer, char close, const char *sought);

// The three directives that start every PTX file.
typedef struct PtxHeader {
  unsigned major, minor;
  Strings target; // "sm_90", then any options, such as "debug"
  uint64_t address_size;
} PtxHeader;

PtxHeader lexer_take_header(Lexer *lexer);

// ---- signature.c ----

// False for a name with no parameter list, as that of an extern "C" kernel.
bool signature_types(Arena *arena, const char *title, Strings *types);
// Whether a user means this kernel by `name`: the whole title, or the title without any of its
// result, scopes, template arguments and parameters. Spaces do not count.
bool signature_is_named(Arena *arena, const char *title, const char *name);
// The alignment of a pointer, a built-in type or one of CUDA's own of this size; else 0.
uint64_t type_alignment(const char *type, uint64_t size);

// ---- cubin.c ----

typedef enum DeviceKind { DEVICE_KERNEL, DEVICE_FUNCTION, DEVICE_VARIABLE } DeviceKind;
typedef enum DeviceSpace { SPACE_NONE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_SHARED } DeviceSpace;

typedef struct DeviceSymbol DeviceSymbol;
typedef VEC(DeviceSymbol *) DeviceSymbols;

struct DeviceSymbol {
  const char *name;
  DeviceKind kind;
  DeviceSpace space;
  uint8_t binding; // STB_LOCAL, STB_GLOBAL or STB_WEAK
  bool defined;
  bool address_taken, calls_indirectly;
  bool is_managed;
  bool is_literal;         // A string or a table that the compiler made, which nothing can change
  uint32_t prototype;      // A hash of a function's, or 0
  uint32_t *code;          // Only in a module's `all`: for a weak definition, a hash for each entry
  uint32_t index, section; // In the ELF file
  uint64_t value, size;
  unsigned registers, max_registers; // 0 where the cubin does not say
  DeviceSymbols uses;                // What its code or its initial value refers to
};

typedef struct Cubin {
  ElfFile elf;
  Arch arch;             // A cubin does not record the suffix f
  unsigned virtual_arch; // The 80 of compute_80
  unsigned toolkit;      // 131 for CUDA 13.1, or 0 if it does not say
  bool relocatable;      // Built with -dc, and not yet linked
  DeviceSymbols symbols;
} Cubin;

// Reads all but `symbols`.
bool cubin_read_header(Context *ctx, const char *name, Span bytes, Cubin *cubin);
bool cubin_read(Context *ctx, const char *name, Span bytes, Cubin *cubin);

Span device_symbol_bytes(const Cubin *cubin,
                         const DeviceSymbol *symbol); // Empty if it starts as zeros

// The name, the version and the options of the tool that made it, which CUDA 13 records. Else NULL.
const char *cubin_tool_name(const Cubin *cubin);
const char *cubin_tool_version(const Cubin *cubin);
const char *cubin_tool_options(const Cubin *cubin);

// Whether the driver supplies this symbol when it loads an image, as it does `vprintf`.
bool device_symbol_is_builtin(const char *name);
// The name in source terms: demangled, without the prefix that nvcc gives file-local symbols.
const char *device_symbol_title(Arena *arena, const char *name);

// ---- fatbin.c ----
// Fatbins: one module's device code, in several kinds and for several architectures.

typedef enum CodeKind {
  CODE_PTX = 1,
  CODE_CUBIN = 2,
  CODE_LTO = 8,
  CODE_TILE = 0x80,   // Tile IR, from which a driver compiles tile kernels
  CODE_MARK = 0x5743, // cuweld's own, and no code: see shrink_mark.h
} CodeKind;
typedef enum Packing { PACKING_NONE, PACKING_LZ4, PACKING_ZSTD, PACKING_UNKNOWN } Packing;

// How to pack. For zstd the level is 1 to 22. For LZ4, 1 is the fast coder and 2 to 12 search more.
typedef struct Compression {
  Packing packing;
  int level;
} Compression;

// An entry's code in a new form. A zeroed one stands for no change.
typedef struct PackedCode {
  Packing packing;
  Span bytes;
  uint64_t size; // When unpacked
} PackedCode;

typedef struct FatbinEntry {
  CodeKind kind;
  Arch arch;
  unsigned major, minor; // For PTX, the language's version
  bool debug;            // Built with -G
  Packing packing;
  const char *source;  // The source file's name, or ""
  const char *options; // ptxas's for PTX, NVVM's for LTO-IR, else ""
  Span payload;        // As stored
  uint64_t size;       // When unpacked
  Span whole;          // Header and payload; empty for an entry that came from no fatbin
  uint64_t offset;     // In its file, for messages
  Span unpacked;       // Its code, where that is kept to save unpacking it again. Else empty
  PackedCode repacked; // For writing only: what to store in place of `payload`
} FatbinEntry;

typedef VEC(FatbinEntry) FatbinEntries;

typedef struct Fatbin {
  const char *name; // Its file, for messages
  Span bytes;
  FatbinEntries entries;
  size_t unknown;       // Entries that are no cubin, PTX or LTO-IR, which `entries` leaves out
  FatbinEntries others; // Those of them that have a CodeKind
  bool has_oddities;    // A version or a flag that cuweld does not know, so it is not to be rebuilt
  // The fatbin that follows this one and says what `cuweld shrink` took from it, or NULL.
  const struct Fatbin *mark;
} Fatbin;

typedef VEC(Fatbin) Fatbins;

#define FATBIN_MAGIC "\x50\xed\x55\xba"
// No entry may unpack to more than this.
#define FATBIN_UNPACKED_LIMIT ((uint64_t)1 << 30)

// Reads the fatbin at the start of `bytes`, which lie at `offset` in the file. Unpacks nothing.
bool fatbin_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Fatbin *fatbin);
uint64_t fatbin_extent(const Fatbin *fatbin); // Its size with that of its mark
// Adds every fatbin of a section or a file. Marks are not listed apart.
bool fatbins_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Fatbins *fatbins);
// The cubin or PTX (without a final NUL), in `arena` if it had to be unpacked. LTO-IR is opaque:
// pass it on with fatbin_of_entries.
bool fatbin_unpack(Context *ctx, Arena *arena, const char *name, const FatbinEntry *entry,
                   Span *code);
// Unpacks a packed entry's `size` bytes into `out`. It reports nothing, so any thread may call it.
bool fatbin_decompress(const FatbinEntry *entry, void *out);

// Packs a cubin, or PTX with its final NUL, into `out`, which has room for `code.size` bytes. Where
// packing saves nothing, the result is `code` itself. False if memory is short. It reports nothing,
// so any thread may call it.
bool fatbin_compress(Span code, Compression how, void *out, PackedCode *packed);

// A fatbin of these entries. Those read from a fatbin keep their headers. Others need only `kind`,
// `arch`, `debug` and an unpacked `payload`, and for PTX its version and options. Either sort may
// have `repacked`.
bool fatbin_of_entries(Context *ctx, const FatbinEntry *entries, size_t count, Span *fatbin);

// The same for entries that were all read from a fatbin, as pieces to lay end to end. No code is
// copied.
Spans fatbin_pieces(Arena *arena, const FatbinEntries *entries);

const char *code_kind_name(CodeKind kind); // "cubin", "PTX", "LTO-IR" or "Tile IR"
// "sm_90", "compute_90", "lto_90" or "tile_90"
const char *fatbin_entry_name(Arena *arena, const FatbinEntry *entry);

// ---- gpu_names.c ----
// GPUs as people name them: by architecture or by model.

typedef struct GpuList {
  Arches gpus;
  Arches with_ptx;                 // Those of them that were followed by "+PTX"
  bool has_native, native_has_ptx; // It names the GPUs of this machine, which are not yet added
} GpuList;

// Adds the GPUs of a list such as "80, sm_86+PTX; NVIDIA H100 80GB HBM3, rtx4090". Case, dashes
// and the words around a model's name make no difference. Returns the first item that is not
// understood whole, or NULL.
const char *gpu_names_parse(Arena *arena, const char *text, GpuList *list);

// Under some versions of CUDA, a GPU takes the code that is meant for another number.
typedef struct GpuAlias {
  unsigned gpu, other;
  bool is_second_choice; // Machine code of its own number comes first under every version
  const char *condition;
} GpuAlias;

const GpuAlias *gpu_alias(unsigned gpu); // Or NULL

// ---- call_tree.c ----

typedef struct CallNode {
  const char *name; // As call_node_name gives it. NULL for what is no function
  bool is_kernel;
  uint64_t frame; // In a whole program ptxas records none but a kernel's
  VEC(size_t) callees;
} CallNode;

// Nodes have their symbols' indices. The first is no function: each indirect call leads to it, and
// it leads to each function whose address is taken.
typedef VEC(CallNode) CallTree;

// Needs only cubin_read_header.
bool call_tree_read(Context *ctx, const Cubin *cubin, CallTree *tree);
// The nodes that `start` leads to, itself first.
typedef VEC(size_t) CallNodes;
CallNodes call_tree_reach(Arena *arena, const CallTree *tree, size_t start);

// ---- host_constants.c ----

// Adds the device name of each variable of `cubin` that is among `read_only`. It leaves out those
// that one of nvcc's `patterns` shows host code to refer to, since cudaMemcpyToSymbol writes to a
// const variable as readily as to any other.
void add_const_variables(Arena *arena, const Cubin *cubin, const Strings *read_only,
                         const Strings *patterns, Map *names);

// ---- host_traces.c ----

// Whether a wrapper in a program or shared library marks this fatbin as a device link's image.
bool host_marks_linked(const ElfFile *elf, const Fatbin *image);
// Those of an object's `images` that are a device link's. After `ld -r` it may hold others too.
Fatbins host_linked_images(Arena *arena, const ElfFile *elf, const ElfSymbols *symbols,
                           const Fatbins *images);
// The ids of the -dc modules of a program or shared library, in the order of their fatbins.
Strings host_module_ids(Arena *arena, const ElfFile *elf);
// The ids of the modules that a device link in the file has taken, from wherever they are.
Strings host_linked_ids(Arena *arena, const ElfFile *elf);
// Whether a device link has given the file its modules' registration functions.
bool host_has_registration(Arena *arena, const ElfFile *elf);
// Adds nvcc's glob patterns for the kernels and variables that host code refers to.
void host_patterns(Arena *arena, const ElfFile *elf, Strings *patterns);
// Adds the fatbins that lie anywhere in `bytes`, a part of the file that starts at `offset`.
void host_embedded_fatbins(Context *ctx, const char *name, Span bytes, uint64_t offset,
                           Fatbins *fatbins);

// `kernels` maps mangled names to NULL. Sets each to the name or the address of some host function
// or variable that refers to the kernel, other than those that nvcc makes for every kernel. Finds
// them only in an x86-64 or aarch64 program or shared library.
bool host_kernel_users(Context *ctx, const ElfFile *elf, Map *kernels);

// ---- kept_ptx.c ----
// Under -O a compile keeps the PTX that its machine code was made from, in a section that linkers
// drop. It is no part of the module's fatbin, so the driver never sees it, and only -O reads it.

#define KEPT_PTX_SECTION ".cuweld.ptx"

// What the section holds for the module whose fatbin has this digest. `ptx` is a fatbin.
Span kept_ptx_write(Arena *arena, Digest module, Span ptx);
// Leaves `ptx` as it is if the object has none for that module. False after reporting damage.
bool kept_ptx_read(Context *ctx, const ElfFile *elf, Digest module, Fatbin *ptx);

// ---- prototype.c ----
// The prototypes that a cubin records for the functions that it defines, calls or points to.

// The size in bytes of a function's result, 0 if it has none, and then of each parameter.
typedef struct PrototypeItem {
  bool is_array; // A struct or a wide number, and not a register's worth
  unsigned size;
} PrototypeItem;

typedef VEC(PrototypeItem) Prototype;

// Empty if the cubin does not record it, or in a form that is not known.
Prototype cubin_prototype(Arena *arena, const Cubin *cubin, const DeviceSymbol *function);

// ---- resources.c ----
// What a kernel takes of the GPU, and where its parameters lie.

// All are bytes but the first.
typedef enum Resource {
  RESOURCE_REGISTERS,
  RESOURCE_STACK,
  RESOURCE_SHARED,
  RESOURCE_CONSTANT, // Bank 0: the driver's words and the parameters
  RESOURCE_LOCAL,
  RESOURCE_PARAMETERS,
  RESOURCE_CODE,
  RESOURCE_FRAME,              // The kernel's own part of the stack
  RESOURCE_SHARED_RESERVED,    // The system's part of RESOURCE_SHARED
  RESOURCE_CONSTANT_LITERALS,  // The kernel's other banks, which the compiler fills
  RESOURCE_CONSTANT_VARIABLES, // The cubin's __constant__ data, which its kernels share
  RESOURCE_COUNT,
} Resource;

enum { AMOUNT_UNKNOWN = -1 };

typedef struct Parameter {
  uint64_t offset, size;
  uint64_t alignment;      // 0 if unknown
  const char *type, *name; // NULL if unknown
} Parameter;

typedef VEC(Parameter) Parameters;

typedef struct Kernel {
  const char *name;
  int64_t amounts[RESOURCE_COUNT];
  bool has_bounds; // It states how large its blocks may be
  Parameters parameters;
  // Where the parameters start in bank 0. It is the sum of this and an offset that is aligned.
  uint64_t parameter_base;
} Kernel;

typedef VEC(Kernel) Kernels;

// Needs only cubin_read_header.
bool cubin_kernels(Context *ctx, const Cubin *cubin, Kernels *kernels);

// The first offset from `end` on at which a parameter of this alignment may lie.
uint64_t parameter_offset(uint64_t base, uint64_t end, uint64_t alignment);
// The end of the last one: no padding follows it.
uint64_t parameters_size(const Parameters *parameters);

// ---- debug_info.c ----

// `functions` maps mangled names to Parameters. Fills each that is empty and that the file
// describes, with names, types and sizes, and with the alignments that DWARF settles: it does not
// record a struct's alignas. DWARF that cannot be read adds nothing.
void debug_info_parameters(Context *ctx, const ElfFile *elf, const Map *functions);

// ---- image_outline.c ----

// A variable of an inline function or a template, or an inline one. LTO makes the first kind local.
typedef struct WeakVariable {
  const char *name;
  uint64_t size;
  bool starts_as_zeros;
} WeakVariable;

typedef struct IndirectCall {
  const char *function, *prototype;
} IndirectCall;

typedef struct ImageOutline {
  Map kernels, variables; // Sets of names
  VEC(WeakVariable) weak_variables;
  // An indirect call is one through a pointer, as a virtual call is. A function can answer it if
  // its address is taken and it has the call's prototype. Whole-program code records neither.
  VEC(IndirectCall) calls;
  Map answers; // For each prototype, one function that can answer
} ImageOutline;

// Adds what a cubin holds. It needs only cubin_read_header.
bool outline_add_cubin(Context *ctx, const Cubin *cubin, ImageOutline *outline);
// Adds each cubin of a fatbin, or else only that of its newest architecture.
bool outline_add_fatbin(Context *ctx, const Fatbin *fatbin, bool each, ImageOutline *outline);
// Unpacks a cubin entry and reads its header.
bool entry_read_header(Context *ctx, const Fatbin *fatbin, const FatbinEntry *entry, Cubin *cubin);

// ---- module.c ----
// The `format` room reads and writes files, and decides nothing. Its formats nest: a host object
// (ELF) holds a fatbin, which holds one entry for each architecture and kind of code: a cubin
// (machine code, itself ELF), PTX (assembly text) or LTO-IR (opaque). A module is the fatbin that
// `nvcc -dc` made of one source file, and is what a device link joins.

typedef enum ModuleOrigin {
  ORIGIN_LOOSE,
  ORIGIN_MEMBER,  // Of an archive
  ORIGIN_LIBRARY, // In a shared library
} ModuleOrigin;

typedef struct Module {
  const char *name; // For messages: "main.o" or "libphysics.a(step.o)"
  const char *id;   // nvcc's name for it, or NULL for device code with no host object
  Fatbin fatbin;    // `bytes` is empty for bare LTO-IR, whose one entry has architecture 0
  Digest digest;    // Of its device code
  Fatbin kept;      // PTX that its compile kept for -O alone: see kept_ptx.h

  // For bare LTO-IR, the 90 of the sm_90 that it was compiled for. Else, or if it does not say, 0.
  unsigned lto_arch;
  // GPUs that it has no code for, but for which the linker in use takes one of its cubins.
  Arches accepted;

  // For a module that cuweld compiled, whose entries record neither. Else NULL and 0.
  const struct Codegen *codegen;
  unsigned compiler; // 131 for CUDA 13.1

  // Set by module_read_symbols. NULL while its symbols are unknown, as they are for LTO-IR.
  const Cubin *cubin;
  // Set by module_read_all_symbols: the symbols of every architecture, and each entry's virtual
  // one.
  const Cubin *all;
  unsigned *virtual_arches;
  // nvcc's patterns for the kernels and variables that the module's own host code refers to.
  Strings host_patterns;
  Strings host_read_only; // See host_constants.h
  // From clang's new offload driver, so the link must do what nvcc's wrapper and constructor do.
  bool is_offloaded;
  Strings rows; // Then, the host symbols of what it has to register

  // Set by whoever brings it to a link.
  ModuleOrigin origin;
  const void *file; // The same for all modules of one shared library; else NULL
  // Which device link has it before any is joined. That is 0 for the modules that the build left to
  // cuweld, and each link of the build's and each library has another number.
  size_t original_link;
  // Function addresses and weak variables join only modules with the same number here. Each party
  // starts in a circle of its own.
  size_t circle;
  const Map *read_only; // For a library's module, the weak variables that its record calls const
  Strings why;          // The chain of reasons that it is in the link, nearest first
} Module;

typedef VEC(Module *) Modules;

#define WRAPPER_PREFIX "__fatbinwrap"
#define REGISTER_PREFIX "__cudaRegisterLinkedBinary"

// The device code in a host object.
typedef struct DeviceContents {
  Modules modules;    // From nvcc -dc. Several after ld -r
  Strings linked_ids; // The modules that it is the device link of
  Fatbins images;     // Device code that needs no link: compiled without -dc, or linked already

  // From clang's new offload driver, besides its modules.
  const char *offload_fault; // Why its CUDA code cannot be linked, or NULL
  bool has_offload_rows;     // It has kernels or variables
  bool has_other_offload;    // Code of OpenMP or HIP, or in a container that is not known
} DeviceContents;

// For an object (`symbols` being its symbol table), reads all three. A program or shared library
// may be stripped, so its modules have no id.
bool device_contents_read(Context *ctx, const ElfFile *elf, const ElfSymbols *symbols,
                          DeviceContents *contents);
// Adds what clang's new offload driver put in an object, which may be LLVM bitcode.
// device_contents_read does this too.
bool device_contents_read_offload(Context *ctx, const char *name, Span bytes,
                                  DeviceContents *contents);
bool device_contents_offloaded(const DeviceContents *contents); // Whether any module is such
// Adds the modules of a file that is a fatbin, a cubin, PTX or LTO-IR.
bool modules_of_device_file(Context *ctx, const char *name, Span bytes, Modules *modules);
Module *module_of_ltoir(Arena *arena, const char *name, Span bytes);
Module *module_of_fatbin(Arena *arena, const char *id, Fatbin fatbin);

bool module_has(const Module *module, CodeKind kind);
// The oldest toolkit that reads an entry, as 131 for CUDA 13.1. 0 where its header does not tell.
unsigned entry_toolkit(const FatbinEntry *entry);
unsigned module_toolkit(const Module *module); // The same, for all that is known of a module
// The major version of CUDA that compiled the first of these modules, or 0.
unsigned modules_major(Context *ctx, const Modules *modules);
// Whether this weak variable of the module's is known to be const, and its host code never names
// it.
bool module_calls_read_only(const Module *module, const char *variable);
bool module_is_debug(const Module *module);
bool module_is_from_clang(const Module *module); // By either of its offload drivers
// Whether it is the module of libcudadevrt.a, which serves dynamic parallelism.
bool module_is_device_runtime(const Module *module);
// Twins are copies of one compilation, as when two libraries were linked from the same object.
bool modules_are_twins(const Module *a, const Module *b);
const char *module_key(Arena *arena, const Module *module); // The same for twins, and for no others
// The entry of this kind that best serves an image for `target`, or NULL.
const FatbinEntry *module_entry(const Module *module, CodeKind kind, Arch target);
// The cubin that only some toolkits' linkers take for this GPU. NULL if the module has none, or has
// code that every linker takes.
const FatbinEntry *module_doubtful_cubin(const Module *module, unsigned gpu);
// The PTX that -O takes for `target`: the module's own, or what its compile kept. Or NULL.
const FatbinEntry *module_ptx_to_optimize(const Module *module, Arch target);
// Unpacks and reads one cubin entry.
const Cubin *module_cubin(Context *ctx, const Module *module, const FatbinEntry *entry);
const FatbinEntry *module_newest(const Module *module, CodeKind kind); // Or NULL
// Sets `cubin` from the module's newest cubin, if it has one.
bool module_read_symbols(Context *ctx, Module *module);
bool module_read_all_symbols(Context *ctx, Module *module); // Nothing while `cubin` is NULL
void modules_extend(Arena *arena, Modules *modules, const Modules *more);
// "a.o, b.o and 3 more"
const char *modules_text(Arena *arena, const Modules *modules);
// "sm_80, sm_90, compute_90"
const char *module_targets_text(Arena *arena, const Module *module);
// The source file's name as an id spells it: "step.cu". The id itself if it has another form.
const char *module_id_source(Arena *arena, const char *id);
// False for an id that nvcc makes of a path: that of a loose fatbin, or of the output of `nvcc -r`.
bool module_id_names_source(const char *id);

// ---- ptx_outline.c ----

typedef struct PtxOutline {
  DeviceSymbols symbols; // With only name, kind, space, binding, defined and calls_indirectly
  Kernels kernels;       // With only their parameters
  uint64_t stopped;      // After a failure: where the declaration that has no end starts
} PtxOutline;

// Also takes a cubin's .nv_debug_ptx_txt, whose lines end in NULs.
bool ptx_outline_read(Arena *arena, Span text, PtxOutline *outline);

// ---- shrink_mark.c ----
// The *mark* says what `cuweld shrink` took from a fatbin. It is a small fatbin of its own, which
// follows that one in its section and which no wrapper names. So the driver never sees it, and it
// survives strip, patchelf, ar and later links. docs/formats.md gives its format.

typedef struct RemovedSymbol {
  const char *name;
  DeviceKind kind;
} RemovedSymbol;

typedef VEC(RemovedSymbol) RemovedSymbols;

typedef struct ShrinkMark {
  FatbinEntries entries;  // With only `kind` and `arch`
  RemovedSymbols symbols; // The kernels and global symbols that no code is left for
} ShrinkMark;

// False if the fatbin has a mark of a later version.
bool shrink_mark_is_known(const Fatbin *fatbin);
// The mark is empty for a fatbin that has none.
bool shrink_mark_read(Context *ctx, const Fatbin *fatbin, ShrinkMark *mark);
// `label` is the architecture that NVIDIA's tools see in its header. They refuse an unknown one.
bool shrink_mark_write(Context *ctx, const ShrinkMark *mark, Arch label, Span *bytes);

// ---- record.c ----

typedef struct RecordedModule {
  Digest digest;
  const char *id; // Or NULL
  uint32_t image;
} RecordedModule;

typedef struct RecordedLibrary {
  Digest identity;
  const char *name;
  bool is_foreign, is_loose; // The foreign ones come last
} RecordedLibrary;

typedef struct RecordedClaim {
  uint32_t library, module, image, is_loose;
} RecordedClaim;

typedef struct Record {
  uint32_t version;      // As it was read
  bool serves_version_1; // Its file can share state with one whose record has version 1
  Digest identity;
  // The build made this file's device link, and --join was not given. So function addresses and
  // weak variables alone never join it to another file.
  bool stands_apart;
  bool joins;       // It was linked under --join, so they join it to any library that it uses
  bool is_extended; // Else it has nothing foreign, loose or read-only
  bool loose_claims_matter;
  const char *missing; // Or NULL
  Strings read_only;   // Its weak variables that are const
  VEC(RecordedModule) modules;
  VEC(RecordedLibrary) libraries;
  VEC(RecordedClaim) claims;
  Strings forwards;
} Record;

typedef VEC(Record) Records;

// Whether a run of notes holds a record, of any version.
bool notes_hold_record(Span notes);
// Adds the records of an object, a shared library or a program.
bool records_read(Context *ctx, const ElfFile *elf, Records *records);
bool record_read(Context *ctx, const char *name, Span bytes, Record *record);
// Adds the whole note. Returns the offset of the RecordHeader.
size_t record_write(const Record *record, Buffer *note);
// Whether the link that wrote `record` used the device code of `other`, as that is now.
bool record_saw(const Record *record, const Record *other);
