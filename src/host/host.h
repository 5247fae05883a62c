// The `host` room foresees what the real host linker will do, and changes its command line. It
// knows nothing of how device code is linked. Its steps come in this order:
//
// 1. linker_find finds the real linker, and line_parse reads its *line*: its arguments.
// 2. inputs_find finds the files that the line names.
// 3. An ObjectCatalog reads those files and their members, each once.
// 4. A *selection* says which of them the linker takes, and which defines each symbol.
// 5. The passes of a link return *edits* to the line, each of which gives a new selection.
// 6. line_rewrite writes the edited line.
#pragma once
#include "format/format.h"

// ---- Reading a linker's --help (help.c) ----
// Each linker, and each version of one, has options of its own. Its --help is read to learn which
// of them take a value.

typedef struct LinkerHelp {
  Map flags;     // The options that may come with no value, named without dashes
  Map valued;    // The options that may come with a value
  Strings names; // All of them, in the order of the text
} LinkerHelp;

LinkerHelp help_read(Arena *arena, const char *text);

// ---- Reading the linker's line (line.c) ----

typedef enum LinkerFlavor { FLAVOR_BFD, FLAVOR_GOLD, FLAVOR_LLD, FLAVOR_MOLD } LinkerFlavor;

// The state of the switches that apply to all later inputs on the line.
typedef struct InputState {
  bool whole_archive, as_needed, only_static;
  bool lazy;   // Between --start-lib and --end-lib, where objects act as members
  bool binary; // After -b binary
} InputState;

typedef enum ItemKind {
  ITEM_FILE,
  ITEM_LIBRARY, // -l
  ITEM_SCRIPT,  // -T
  ITEM_GROUP_START,
  ITEM_GROUP_END,
} ItemKind;

// Something on the line that names an input, or that starts or ends a group of them.
typedef struct LineItem {
  ItemKind kind;
  const char *text;
  InputState state;
  size_t word, word_count; // The index of its first word on the line, and how many it has
  bool grouped;            // It is inside --start-group and --end-group
} LineItem;

typedef struct LinkLine {
  LinkerFlavor flavor;
  Strings words; // Without the linker's name, and with response files expanded
  VEC(LineItem) items;
  Strings folders, rpaths, rpath_links; // From -L, -rpath and -rpath-link
  Strings undefined, defined, wrapped;  // From -u, --defsym and --wrap
  Strings undefined_patterns;           // From --undefined-glob
  const char *remapping;                // The value of a --remap-inputs option, or NULL
  const char *output, *sysroot, *soname, *entry, *dependency_file;
  bool shared, relocatable, no_undefined, no_default_folders;
  bool exports_all;          // -E, or another option that may export any name
  bool may_bind_local;       // -Bsymbolic, a version script or the like may bind a name locally
  bool answers_only;         // --version or --help: nothing is linked
  bool commons_take_nothing; // --no-fortran-common: a common symbol takes no member
  bool names_output;         // The linker may write the output's name somewhere, such as a map
  bool needs_help;           // Only the linker's --help can tell how to read one of its words
  // A response file was a pipe, and cannot be read again. So the linker must be given `words`, and
  // not its original arguments.
  bool drained_pipe;
} LinkLine;

// Reads a linker's arguments. `help` may be NULL. If `needs_help` is then set, the result may be
// wrong, and the line should be read again with the linker's help.
bool line_parse(Context *ctx, LinkerFlavor flavor, const LinkerHelp *help, const Strings *arguments,
                LinkLine *line);

// ---- Finding the real linker (linker.c) ----

typedef struct Linker {
  const char *path;
  const char *name;    // Its argv[0], by which lld chooses its syntax
  LinkerFlavor flavor; // Guessed from its name, until linker_identify has been called
} Linker;

// Finds the linker that would have run without cuweld. `name` is the name that cuweld was called by
// (real-ld, ld, ld.gold and so on), or a linker's path. `program` is the file that the hook found
// running under that name, or NULL.
bool linker_find(Context *ctx, const char *name, const char *program, Linker *linker);
// Sets `flavor` by running the linker with --version, if its name does not tell, as with a plain
// `ld`.
void linker_identify(Context *ctx, Linker *linker);
// Returns a command that runs the linker, with no arguments yet, in such a way that the hook does
// not stop it.
Command linker_command(Arena *arena, const Linker *linker);
// Returns true if GCC was given this option. The linker's line cannot always tell, since GCC's
// collect2 does not pass every option on.
bool gcc_was_given(Arena *arena, const char *option);

// ---- A quick look at a file (sniff.c) ----
// Most links have no CUDA code and need nothing from cuweld. A few small reads of each file tell
// them from the others.

typedef struct FileProbe {
  FileKind kind;
  Machine machine;      // For an archive, that of its first object
  bool has_cuda;        // It has device code or, if it is a linked file, cuweld's record
  bool has_modules;     // A shared library with -dc modules, whoever linked it
  bool is_offload_link; // It is the object with the code that clang-linker-wrapper linked
} FileProbe;

// Looks at one file. `scratch` is memory that is reused between calls. Returns false, with errno
// set, if the file cannot be opened.
bool sniff_file(Buffer *scratch, const char *path, FileProbe *sniff);

// ---- Finding the files that a line names (inputs.c) ----

// A file that the line names. There is one for each path, however often the line names it.
typedef struct InputFile {
  const char *path;
  FileProbe sniff;
  Span bytes; // Empty until it has been mapped
  bool mapped;
} InputFile;

typedef enum InputKind { INPUT_FILE, INPUT_MISSING, INPUT_GROUP_START, INPUT_GROUP_END } InputKind;

// One step of the linker's walk over its inputs: a file, or the start or end of a group. A linker
// script is not an Input, and is replaced by the inputs that it names.
typedef struct Input {
  InputKind kind;
  InputFile *file;
  const char *spelling; // The word that would name it on a line: a path or -lNAME
  InputState state;
  const LineItem *item; // The item of the line that led to it. NULL if cuweld added it
  const char *script;   // The outermost script that names it, or NULL
  bool fixed;           // That script does more than name inputs, so it cannot be replaced
  size_t place;         // Its index in Inputs.list
} Input;

// What is known so far of the files that were looked for. All copies of one Inputs share it.
typedef struct OpenFiles {
  Map files, absent; // By path: each InputFile, and the set that could not be opened
  Buffer scratch;
} OpenFiles;

typedef struct Inputs {
  Context *ctx;
  LinkLine *line;
  VEC(const Input *) list;
  Machine machine;        // The processor that the link is for, or 0 if no input tells
  const char *first_file; // The input that `machine` was learnt from
  Strings folders;        // Where -l looks
  OpenFiles *open;
} Inputs;

// Finds every input of a line. A file that cannot be found becomes an INPUT_MISSING and not an
// error, since only the real linker can be sure that it is missing.
bool inputs_find(Context *ctx, LinkLine *line, Inputs *inputs);
// Returns a copy that can be added to without changing the original.
Inputs inputs_copy(const Inputs *inputs);
// Adds -lNAME or a path after the other inputs. Returns false after reporting an error.
bool inputs_add(Inputs *inputs, const char *spelling, InputState state);
// Opens a file without adding it to the list. Returns NULL if it cannot be opened.
InputFile *inputs_open(const Inputs *inputs, const char *path);
// Returns the file that -l`name` means, or NULL.
InputFile *inputs_search(const Inputs *inputs, const char *name, bool only_static);
// Returns the processor that the link is for, or NULL if cuweld does not know that processor.
const Processor *inputs_processor(const Inputs *inputs);
// Returns true if the file is for another processor, so that a search for a library passes over it.
bool input_is_foreign(const Inputs *inputs, const InputFile *file);
bool inputs_are_found(const Inputs *inputs); // True if none is INPUT_MISSING
// Reports an error for each INPUT_MISSING. Returns true if there is none.
bool inputs_report_missing(const Inputs *inputs);

// ---- The shared libraries that the output will load (dependencies.c) ----

typedef struct Dependency Dependency;

struct Dependency {
  InputFile *file;
  ElfFile elf;
  DynamicInfo dynamic;
  const char *name;         // As DT_NEEDED would name it
  const Dependency *parent; // The library that needs it. NULL for one on the line
  const Input *input;       // The library on the line that leads to it
};

typedef VEC(Dependency *) Dependencies;

// Returns the shared libraries on the line and those that they need, breadth first and each once.
// It leaves out the system's own libraries, unless they have -dc modules or cuweld's record. It
// also leaves out a library that cannot be read, which the linker will report.
Dependencies dependencies_find(const Inputs *inputs);

// ---- Reading objects and archives, each once (object.c) ----

typedef struct HostObject HostObject;

// What a link needs to know of an object, an archive's member, a shared library or a file of device
// code.
struct HostObject {
  const char *name; // For messages
  Span bytes;
  FileKind kind;
  bool is_member;
  bool has_lto; // Its host code was compiled with -flto
  HostSymbols symbols;
  DeviceContents device;
  // It holds modules together with their device link, which `ld -r` merged and whose symbols were
  // then made local. Those modules are not in `device`, since no other link can reach them.
  bool has_local_link;
  // `nvcc -r` adds to its output a module that repeats the code of the other modules. nvlink takes
  // only that one, and cuweld takes only the others. So it is kept here, and not in `device`.
  Modules repeating;
  Map repeated;       // The ids of the modules whose code it repeats
  unsigned *compiler; // The CUDA that compiled it, as 131 for 13.1. 0 until a link asks
  uint64_t offset;    // The offset of its header, if it is in an archive
  size_t number;      // How many objects its catalog had read before it

  // These are set only in the copy that a Selection holds.
  const Input *input;
  const HostObject *needed_by; // What a member was taken for. NULL if the line itself asked
  const char *needed_for;      // The symbol that it was taken for, or NULL under --whole-archive
  bool device_only;            // Only device code needs it
};

typedef VEC(const HostObject *) HostObjects;

// An entry of an archive's index, as catalog_index_entry finds it by name.
typedef struct ArchiveIndexEntry {
  size_t place;                         // Its index in Archive.symbols
  const struct ArchiveIndexEntry *next; // Another entry with the same name, or NULL
} ArchiveIndexEntry;

// An archive and those of its members that have been read.
typedef struct HostArchive {
  Archive archive;
  Map members;           // By offset
  HostObjects offloaded; // The members from clang's new offload driver, once `is_walked`
  bool is_walked;
  Map entries; // The index by name, filled in on first use
} HostArchive;

// Remembers every object and archive that has been read, so that each is read once however many
// times a link goes over its inputs. Start one with `{.ctx = ctx}`.
typedef struct ObjectCatalog {
  Context *ctx;
  Map objects, archives; // By path
  size_t count;          // How many objects and members have been read
  bool leaves_offload;   // Ignore the new offload driver's code, which clang has linked
} ObjectCatalog;

// These read a file or a member, unless it has been read already. They return NULL after reporting
// an error.
const HostObject *catalog_object(ObjectCatalog *catalog, InputFile *file);
HostArchive *catalog_archive(ObjectCatalog *catalog, InputFile *file);
const HostObject *catalog_member(ObjectCatalog *catalog, HostArchive *archive, uint64_t offset);
bool catalog_all_members(ObjectCatalog *catalog, HostArchive *archive, HostObjects *members);
// Adds the members that have modules. The archive's index shows those from `nvcc -dc` by the
// symbols of their wrappers. Those from clang's new offload driver are found by a walk.
bool catalog_relocatable_members(ObjectCatalog *catalog, HostArchive *archive,
                                 HostObjects *members);
// If the file is an archive, adds the members that have modules. Otherwise adds the file itself.
bool catalog_device_objects(ObjectCatalog *catalog, InputFile *file, HostObjects *objects);

// Returns an entry of the archive's index with this name, or NULL if there is none.
const ArchiveIndexEntry *catalog_index_entry(ObjectCatalog *catalog, HostArchive *archive,
                                             const char *name);

// Returns the object's definition of a symbol, or NULL.
const HostSymbol *object_definition(const HostObject *object, const char *name);
// Returns true for a device link with nothing else in it, as `nvcc -dlink` or `cuweld dlink`
// writes.
bool object_is_only_device_link(const HostObject *object);

// ---- Edits to a line (edits.c) ----

// Supplies the file for a library that the linker would not find. `place` is that input's.
typedef struct Redirect {
  size_t place;
  InputFile *file;
} Redirect;

// Words that go on the line in place of the input at `place`. With no words, the input is removed.
typedef struct Replacement {
  size_t place;
  Strings words;
} Replacement;

typedef struct AddedLibrary {
  const char *spelling; // A path or -lNAME
  bool only_static;
} AddedLibrary;

// Defines `name`, which the link lacks, as another name for the symbol `target`.
typedef struct Alias {
  const char *name, *target;
} Alias;

// A symbol that the output must export, and the shared library that needs it.
typedef struct Export {
  const char *name, *library;
} Export;

typedef struct TakenObject {
  const HostObject *object;
  size_t place; // Of the input that holds it
} TakenObject;

// A change to the symbol of a host stub that nvcc wrote, which is made in a copy of its object,
// `holder`. There are two kinds. A local stub may be made global, so that other objects can use it.
// Or a stub that hides a library's function from `caller` may be made undefined.
typedef struct StubChange {
  const char *name;
  const HostObject *holder;
  size_t index; // In the holder's symbol table
  // The object that defines the name after the change, and that is among LineEdits.taken. That is
  // the holder for the first kind of change, and the library for the second.
  const HostObject *definer;
  const char *caller;
} StubChange;

bool stub_is_exported(const StubChange *stub); // True for the first kind of change

typedef struct LineEdits {
  // These change which objects the linker takes.
  VEC(Redirect) redirects;
  VEC(AddedLibrary) libraries;
  VEC(Alias) aliases;
  VEC(StubChange) stubs;
  Strings needs;        // Host symbols that an added object will refer to
  Strings device_needs; // Like `needs`, but what they take is marked `device_only`
  // Objects to take as they are, with no search: they go on the line by themselves, or no host
  // linker follows.
  VEC(TakenObject) taken;
  bool searches_again; // A group at the end searches all the libraries once more

  // These change only the line's words.
  VEC(Replacement) replacements; // Of two for one input, the later counts
  Strings options, run_paths;
  Strings head; // Objects that go before every input
  Strings tail; // Objects that go after the last library

  VEC(Export) exports; // The output is checked for these after the link
  Strings changes;     // What these edits do, in words, for -v and `explain`
} LineEdits;

// Adds a sentence to `changes`.
void edits_describe(Arena *arena, LineEdits *edits, const char *format, ...) PRINTF_LIKE(3);
// Returns true if these edits make the linker's line differ from the original.
bool edits_change_line(const LineEdits *edits);
// Returns the words that replace this input, or NULL if it stays.
const Strings *edits_replacement(const LineEdits *edits, const Input *input);

// ---- What the linker takes from a line (select.c) ----
// A Selection says what the linker in use takes from a line: which archive members and shared
// libraries, and which object defines each symbol. A selection never changes. Edits to the line
// give a new one.

// How a symbol is resolved so far. A definition replaces one that comes earlier in this list.
typedef enum Resolution {
  RESOLUTION_NONE, // Only offered by an archive, or only referred to weakly
  RESOLUTION_UNDEFINED,
  RESOLUTION_SHARED,
  RESOLUTION_WEAK,
  RESOLUTION_COMMON,
  RESOLUTION_STRONG,
} Resolution;

// A member that would define a symbol if the linker took it.
typedef struct OfferedMember {
  const Input *input;
  // NULL for an object after --start-lib, and under mold for a shared library.
  HostArchive *archive;
  uint64_t member; // The offset of its header
} OfferedMember;

typedef struct Symbol {
  const char *name;
  Resolution resolution;
  const HostObject *definer;
  const HostObject *user; // The first object to need it, or else the first shared library
  bool referred;          // An object, a shared library or the line refers to it
  bool hidden;            // A reference is hidden, so a shared library cannot supply it
  bool offer_stands;      // mold has chosen `offer`, whatever other members define
  // The member that would define it. Only lld and mold remember this of earlier archives.
  OfferedMember offer;
} Symbol;

typedef struct Selection {
  Context *ctx;
  const LinkLine *line;
  Inputs inputs; // With the libraries that the edits add
  ObjectCatalog *catalog;
  LineEdits edits;           // All the edits that have been made to the line
  Dependencies dependencies; // The shared libraries that the output will load
  HostObjects objects;       // All that are taken, shared libraries too, in order
  size_t line_objects;       // How many of those the line takes before any second search
  bool is_alone;             // No host linker follows, so it takes only what its edits name
  Strings needed;            // Each symbol that was ever undefined

  // The rest is for select.c alone. Use selected_symbol and selected_object.
  const struct Selection *before; // Holds the symbols that `symbols` lacks
  Map symbols;
  HostObjects by_number; // By HostObject.number. NULL for an object that is not taken
} Selection;

// Returns a selection for a job with no host linker, such as `cuweld dlink`. It has `is_alone`, and
// has taken nothing yet.
const Selection *selection_start(ObjectCatalog *catalog, const Inputs *inputs);
// Goes over the line as the linker would without cuweld, but stops before the compiler's own
// libraries at its end. Those take most of the time of a small link, and neither have nor need any
// device code. Returns NULL after reporting an error.
const Selection *select_users_inputs(ObjectCatalog *catalog, const Inputs *inputs);
// Continues a selection from select_users_inputs to the end of `inputs`. Returns NULL after
// reporting an error, and if `before` is NULL.
const Selection *select_rest(const Selection *before, const Inputs *inputs);
// Returns what the linker takes once the line has these edits too. `before` does not change.
// Returns NULL after reporting an error, and if `before` or `edits` is NULL.
const Selection *select_edited(const Selection *before, const LineEdits *edits);
// Returns a copy of the selection whose messages go to `ctx`, or NULL if `selection` is NULL.
const Selection *selection_in(Context *ctx, const Selection *selection);

// Returns what the selection knows of a symbol, or NULL if nothing has mentioned it.
const Symbol *selected_symbol(const Selection *selection, const char *name);
// Returns the selection's own copy of an object of the catalog, or NULL if the object is not taken.
const HostObject *selected_object(const Selection *selection, const HostObject *object);

// ---- Writing the edited line (rewrite.c) ----

// Writes the linker's arguments with the selection's edits. The original words keep their order and
// their meaning, so every symbol that the line resolved before is resolved in the same way.
bool line_rewrite(const Selection *selection, Strings *words);
// Returns the path in a form that a linker cannot take for an option or a response file.
const char *path_as_word(Arena *arena, const char *path);

// ---- Taking the place of clang-linker-wrapper (offload_wrapper.c) ----

typedef struct WrappedLink {
  Strings argv;          // The host linker and its line; empty if the wrapper must run
  const char *cuda_path; // From --cuda-path, or NULL
} WrappedLink;

// Reads the arguments that clang gave to clang-linker-wrapper, and returns the host link in them if
// cuweld can do all that the wrapper would. `wrapper` is a command for the real wrapper, with no
// arguments yet. Nothing is reported: a line that cuweld cannot read is left to the wrapper.
WrappedLink offload_wrapper_read(Context *ctx, const Command *wrapper, const Strings *arguments);
