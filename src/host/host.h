// What other rooms may call of the `host` room.
#pragma once
#include "elf/elf.h"
#include "format/format.h"

// ---- help.c ----
// What a linker's --help says of its options. Each linker and each version has some of its own.

typedef struct LinkerHelp {
  Map flags;  // The names, without dashes, that may stand with no value
  Map valued; // Those that may have one
  Strings names;
} LinkerHelp;

LinkerHelp help_read(Arena *arena, const char *text);

// ---- offload_wrapper.c ----

typedef struct WrappedLink {
  Strings argv;          // The host linker and its line; empty if the wrapper must run
  const char *cuda_path; // From --cuda-path, or NULL
} WrappedLink;

// `wrapper` runs the real one with no arguments. Nothing is reported: the wrapper judges what
// cuweld cannot read.
WrappedLink offload_wrapper_read(Context *ctx, const Command *wrapper, const Strings *arguments);

// ---- sniff.c ----
// A quick look at a file, to tell the links that need nothing from cuweld.

typedef struct FileProbe {
  FileKind kind;
  Machine machine;      // For an archive, that of its first object
  bool has_cuda;        // Device code, or in a shared library cuweld's record
  bool has_modules;     // A shared library with -dc modules, whoever linked it
  bool is_offload_link; // The object in which clang-linker-wrapper hands over what it linked
} FileProbe;

// `scratch` is reused between calls. False, with errno set, if the file cannot be opened.
typedef struct Buffer Buffer;
bool sniff_file(Buffer *scratch, const char *path, FileProbe *sniff);

// ---- line.c ----
// The `host` room foresees what the real linker will do, and knows nothing of device links. It
// reads the linker's line (this file), finds the files that the line names (inputs.h), chooses the
// archive members that the linker will take (select.h), and writes the changed line (rewrite.h).

typedef enum LinkerFlavor { FLAVOR_BFD, FLAVOR_GOLD, FLAVOR_LLD, FLAVOR_MOLD } LinkerFlavor;

// The switches that apply to the inputs after them.
typedef struct InputState {
  bool whole_archive, as_needed, only_static;
  bool lazy;   // Between --start-lib and --end-lib
  bool binary; // After -b binary
} InputState;

typedef enum ItemKind {
  ITEM_FILE,
  ITEM_LIBRARY, // -l
  ITEM_SCRIPT,  // -T
  ITEM_GROUP_START,
  ITEM_GROUP_END,
} ItemKind;

typedef struct LineItem {
  ItemKind kind;
  const char *text;
  InputState state;
  size_t word, word_count; // Its place on the line
  bool grouped;
} LineItem;

typedef struct LinkLine {
  LinkerFlavor flavor;
  Strings words; // Without the linker's name, and with response files expanded
  VEC(LineItem) items;
  Strings folders, rpaths, rpath_links;
  Strings undefined, defined, wrapped; // From -u, --defsym and --wrap
  Strings undefined_patterns;          // From --undefined-glob
  const char *remapping;               // A --remap-inputs option, or NULL
  const char *output, *sysroot, *soname, *entry, *dependency_file;
  bool shared, relocatable, no_undefined, no_default_folders;
  bool exports_all;          // -E, or an option that may export any name
  bool may_bind_local;       // -Bsymbolic, a version script, or the like
  bool answers_only;         // --version or --help: nothing is linked
  bool commons_take_nothing; // --no-fortran-common
  bool names_output;         // The linker may write the output's name somewhere, as into a map
  bool needs_help;           // It has a word that only the linker's --help can settle
  bool drained_pipe; // A response file can be read no more, so the linker must be given `words`
} LinkLine;

// `help` may be NULL.
bool line_parse(Context *ctx, LinkerFlavor flavor, const LinkerHelp *help, const Strings *arguments,
                LinkLine *line);

// ---- linker.c ----

typedef struct Linker {
  const char *path;
  const char *name;    // Its argv[0], by which lld chooses its syntax
  LinkerFlavor flavor; // By its name, until linker_identify has been called
} Linker;

// `name` is what cuweld was called as (real-ld, ld, ld.gold and so on), or a linker's path.
// `program` is the file that the hook found running under that name, or NULL.
bool linker_find(Context *ctx, const char *name, const char *program, Linker *linker);
// Asks a program whose name does not tell which linker it is, such as a plain `ld`.
void linker_identify(Context *ctx, Linker *linker);
// A run of it with no arguments yet, which the hook leaves alone.
Command linker_command(Arena *arena, const Linker *linker);
// Whether GCC was given this option. Its collect2 does not pass all of them on to the linker.
bool gcc_was_given(Arena *arena, const char *option);

// ---- inputs.c ----

// One for each path, however often the line names it.
typedef struct InputFile {
  const char *path;
  FileProbe sniff;
  Span bytes; // Once input_map has been called
  bool mapped;
} InputFile;

typedef enum InputKind { INPUT_FILE, INPUT_MISSING, INPUT_GROUP_START, INPUT_GROUP_END } InputKind;

typedef struct Input {
  InputKind kind;
  InputFile *file;
  const char *spelling; // What names it on a line: a path or -lNAME
  InputState state;
  const LineItem *item; // What led to it; NULL for one that cuweld adds
  const char *script;   // The outermost script that names it, or NULL
  bool fixed;           // That script does more than name inputs, so it must stay as it is
  size_t place;         // Among the inputs
} Input;

// What is known of files so far. All copies of one Inputs share it.
typedef struct OpenFiles {
  Map files, absent; // By path
  Buffer scratch;
} OpenFiles;

typedef struct Inputs {
  Context *ctx;
  LinkLine *line;
  VEC(const Input *) list;
  Machine machine;        // What the link is for, or 0 if no input tells
  const char *first_file; // The input that told
  Strings folders;        // Where -l looks
  OpenFiles *open;
} Inputs;

// A file that cannot be found is an INPUT_MISSING, since only the linker can be sure that it is
// one.
bool inputs_find(Context *ctx, LinkLine *line, Inputs *inputs);
// A copy that can be added to, while the original stays as it is.
Inputs inputs_copy(const Inputs *inputs);
// Adds -lNAME or a path after the others. False after an error.
bool inputs_add(Inputs *inputs, const char *spelling, InputState state);
// NULL, with errno set, if it cannot be opened.
InputFile *inputs_open(const Inputs *inputs, const char *path);
// The file that -l`name` means, or NULL.
InputFile *inputs_search(const Inputs *inputs, const char *name, bool only_static);
// NULL if the link is for one that cuweld does not know.
const Processor *inputs_processor(const Inputs *inputs);
// Whether the file is for another processor, so that a search for a library passes over it.
bool input_is_foreign(const Inputs *inputs, const InputFile *file);
bool input_map(Context *ctx, InputFile *file);
bool inputs_are_found(const Inputs *inputs); // None is INPUT_MISSING
// Reports each INPUT_MISSING. True if there is none.
bool inputs_report_missing(const Inputs *inputs);

// ---- dependencies.c ----

typedef struct Dependency Dependency;

struct Dependency {
  InputFile *file;
  ElfFile elf;
  DynamicInfo dynamic;
  const char *name;         // As DT_NEEDED would name it
  const Dependency *parent; // NULL for one on the line
  const Input *input;       // The library on the line that leads to it
};

typedef VEC(Dependency *) Dependencies;

// Breadth first, each once. What the system's own libraries need is not followed, unless cuweld
// linked them, and neither is a library that cannot be read: the linker reports that.
Dependencies dependencies_find(const Inputs *inputs);

// ---- object.c ----

typedef struct HostObject HostObject;

struct HostObject {
  const char *name; // For messages
  Span bytes;
  FileKind kind;
  bool is_member;
  bool has_lto; // Host code from -flto
  HostSymbols symbols;
  DeviceContents device;
  // A device link that `ld -r` merged with its modules, and whose symbols were then made local.
  bool has_local_link;
  // `nvcc -r` adds a module that repeats the code of the others. nvlink takes only that one, and
  // cuweld's links take only the others.
  Modules repeating;
  Map repeated;       // The ids of the others
  unsigned *compiler; // The CUDA that compiled it, as 131, once a link has asked. Else 0
  uint64_t offset;    // In its archive
  size_t number;      // In its catalog

  // These are set only in the copy that a Selection holds.
  const Input *input;
  const HostObject *needed_by; // For a member; NULL if the line itself asked for it
  const char *needed_for;      // The symbol, or NULL under --whole-archive
  bool device_only;            // Only device code needs it
};

typedef VEC(const HostObject *) HostObjects;

typedef struct IndexEntry {
  size_t place;                  // Among the archive's symbols
  const struct IndexEntry *next; // Another of the same name
} IndexEntry;

// An archive and those of its members that have been read.
typedef struct HostArchive {
  Archive archive;
  Map members;           // By offset
  HostObjects offloaded; // The members from clang's new offload driver, once `is_walked`
  bool is_walked;
  Map entries; // By name, once one has been asked for
} HostArchive;

// Each file is read once, however many times a link goes over its inputs.
typedef struct ObjectCatalog {
  Context *ctx;
  Map objects, archives; // By path
  size_t count;          // Of the objects and members that have been read
  bool leaves_offload;   // clang has linked the code of its new offload driver already
} ObjectCatalog;

// Each gives NULL after reporting an error.
const HostObject *catalog_object(ObjectCatalog *catalog, InputFile *file);
HostArchive *catalog_archive(ObjectCatalog *catalog, InputFile *file);
const HostObject *catalog_member(ObjectCatalog *catalog, HostArchive *archive, uint64_t offset);
bool catalog_all_members(ObjectCatalog *catalog, HostArchive *archive, HostObjects *members);
// The members from nvcc -dc, which the index names by their wrappers, and those from clang.
bool catalog_relocatable_members(ObjectCatalog *catalog, HostArchive *archive,
                                 HostObjects *members);
// Adds those members if the file is an archive, and else the file itself.
bool catalog_device_objects(ObjectCatalog *catalog, InputFile *file, HostObjects *objects);

// NULL if the archive's index lacks the name.
const IndexEntry *catalog_index_entry(ObjectCatalog *catalog, HostArchive *archive,
                                      const char *name);

const HostSymbol *object_definition(const HostObject *object, const char *name);
// A device link with nothing else in it, as nvcc -dlink or cuweld dlink writes.
bool object_is_only_device_link(const HostObject *object);

// ---- edits.c ----

// A file for a library that the linker would not find. `place` is the input's.
typedef struct Redirect {
  size_t place;
  InputFile *file;
} Redirect;

// Words that stand on the line in place of an input. There may be none.
typedef struct Replacement {
  size_t place;
  Strings words;
} Replacement;

typedef struct AddedLibrary {
  const char *spelling; // A path or -lNAME
  bool only_static;
} AddedLibrary;

// A symbol that the link lacks, and the one that is to serve for it.
typedef struct Alias {
  const char *name, *target;
} Alias;

// A symbol that the output must export, and the library that needs it to.
typedef struct Export {
  const char *name, *library;
} Export;

typedef struct TakenObject {
  const HostObject *object;
  size_t place; // Of the input that holds it
} TakenObject;

// A change to the symbol of a host stub that nvcc wrote, in a copy of its object.
typedef struct StubChange {
  const char *name;
  const HostObject *holder;
  size_t index; // In the holder's symbol table
  // What then defines the name, and is among `taken`: the holder if its local stub becomes global,
  // or the library whose function the stub has hidden from `caller`.
  const HostObject *definer;
  const char *caller;
} StubChange;

bool stub_is_exported(const StubChange *stub); // Whether it is of the first kind

typedef struct LineEdits {
  // These change what the linker takes.
  VEC(Redirect) redirects;
  VEC(AddedLibrary) libraries;
  VEC(Alias) aliases;
  VEC(StubChange) stubs;
  Strings needs;          // Host symbols that an added object will refer to
  Strings device_needs;   // The same, where they take members that only device code needs
  VEC(TakenObject) taken; // Exactly these: on the line by themselves, or with no host linker
  bool searches_again;    // A group at the end searches all the libraries once more

  // These change only the line's words.
  VEC(Replacement) replacements; // Of two for one input, the later counts
  Strings options, run_paths;
  Strings head; // Objects that go before every input
  Strings tail; // Objects that go after the last library

  VEC(Export) exports; // The output is checked for them
  Strings changes;     // What these edits do, in words, for -v and `explain`
} LineEdits;

// Adds `more` to `edits`, without writing to any list that `edits` shares with a copy of it.
void edits_add(Arena *arena, LineEdits *edits, const LineEdits *more);
void edits_describe(Arena *arena, LineEdits *edits, const char *format, ...) PRINTF_LIKE(3);
// Whether the linker's line would differ.
bool edits_change_line(const LineEdits *edits);
// The last replacement for this input, or NULL.
const Strings *edits_replacement(const LineEdits *edits, const Input *input);

// ---- select.c ----
// Works out what the linker in use takes from a line: which archive members and shared libraries,
// and which of them defines each symbol. The result is a Selection, which never changes. Edits to
// the line give a new one.

typedef enum Resolution {
  RESOLUTION_NONE, // Only offered by an archive, or only referred to weakly
  RESOLUTION_UNDEFINED,
  RESOLUTION_SHARED,
  RESOLUTION_WEAK,
  RESOLUTION_COMMON,
  RESOLUTION_STRONG,
} Resolution;

// A member that would define a symbol.
typedef struct OfferedMember {
  const Input *input;
  HostArchive *archive; // NULL for an object after --start-lib
  uint64_t member;
} OfferedMember;

typedef struct Symbol {
  const char *name;
  Resolution resolution;
  const HostObject *definer;
  const HostObject *user; // The first object to need it, or else the first shared library
  bool referred;          // By an object, a shared library or the line
  bool hidden;            // A shared library cannot supply it
  bool offer_stands;      // mold chose `offer`, whatever other members define
  OfferedMember offer;    // Under lld and mold, which remember what earlier archives hold
} Symbol;

typedef struct Selection {
  Context *ctx;
  const LinkLine *line;
  Inputs inputs; // With the libraries that the edits add
  ObjectCatalog *catalog;
  LineEdits edits;           // All that have been made to the line
  Dependencies dependencies; // The shared libraries that the output will load
  HostObjects objects;       // All that are taken, shared libraries too, in order
  size_t line_objects;       // How many of them the line takes with no second search
  bool is_alone;             // No host linker follows, so it takes only what its edits name
  Strings needed;            // Each symbol that was ever undefined

  // For the functions below.
  const struct Selection *before; // Where a symbol is found that `symbols` lacks
  Map symbols;
  HostObjects by_number; // NULL for an object of the catalog that is not taken
} Selection;

// A selection that is alone, and has taken nothing yet.
const Selection *selection_start(ObjectCatalog *catalog, const Inputs *inputs);
// The same, but it stops before the compiler's own libraries at the end of the line. They take most
// of the time of a small link, and bring no device code and no need for any.
const Selection *select_users_inputs(ObjectCatalog *catalog, const Inputs *inputs);
// Goes on from there to the end of `inputs`. NULL after an error, and if `before` is NULL.
const Selection *select_rest(const Selection *before, const Inputs *inputs);
// What the linker takes once the line has these edits too. `before` stays as it is. NULL after an
// error, and if `before` or `edits` is NULL.
const Selection *select_edited(const Selection *before, const LineEdits *edits);
// The same selection, for passes whose messages are to go to `ctx`. NULL for NULL.
const Selection *selection_in(Context *ctx, const Selection *selection);

const Symbol *selected_symbol(const Selection *selection, const char *name); // Or NULL
// The selection's copy of an object of the catalog, or NULL if that is not taken.
const HostObject *selected_object(const Selection *selection, const HostObject *object);

// ---- rewrite.c ----

// The line with the selection's edits. Its own words keep their order and meaning, so what it
// resolved before it still does.
bool line_rewrite(const Selection *selection, Strings *words);
// A path that a linker cannot take for an option or a response file.
const char *path_as_word(Arena *arena, const char *path);
