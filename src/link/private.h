// What the files of the `link` room share, and no other room may call.
#pragma once
#include "link/link.h"

// ---- guard.c ----
// --guard-fpe: calls into CUDA's libraries run with floating-point traps masked.

// Adds a wrapper, and a --wrap, for each function of those libraries that the chosen objects call.
// NULL after an error.
const LineEdits *guard_cuda_calls(const Selection *selection);

// ---- hidden_functions.c ----

// The selection in which such calls reach the library. `inputs` are all the line's, since a
// selection may have stopped before the C library. NULL after an error, and if `selection` is NULL.
const Selection *uncover_library_functions(const Selection *selection, const Inputs *inputs);
// The one note of a link whose edits do so.
void note_uncovered_functions(const Selection *selection);

// ---- placeholder.c ----

#define PLACEHOLDER_SYMBOL "device_link_was_left_to_cuweld__put_cuweld_in_front_of_this_link"
// Among a placeholder's ids, this stands for every module that no other device link names.
#define PLACEHOLDER_REST "_cuweld_rest"

typedef struct Placeholder {
  Modules modules;
  bool covers_rest;
  bool takes_members; // It takes its modules out of their archives, as a whole link would
  const char *stated; // For OPTIONS_SECTION
} Placeholder;

Span placeholder_write(Arena *arena, const Processor *processor, const Placeholder *placeholder);

// ---- seen.c ----

typedef struct Seen {
  bool was_seen;   // Each of the image's cubins
  bool is_current; // From these very modules
  bool took_loose; // Loose device code too, of which LTO leaves no trace in the image
  bool is_beyond;  // Its line had something that cuweld could not give a new link
} Seen;

Seen seen_recall(Context *ctx, const LinkOptions *options, const Fatbin *image,
                 const Modules *modules);

// ---- summary.c ----

typedef struct SummaryRequest {
  const Plan *plan;
  Modules modules;      // As in the record
  const char *name;     // The output's soname, or its file's name
  bool has_own_runtime; // A static one, so that all its modules must follow one owner
  bool has_other_images;
  bool has_old_links;       // Its images are those of the build's links, or take their place
  bool stands_apart, joins; // As in the record
  bool is_proxy;            // The modules are a foreign library's, and the plan is empty
} SummaryRequest;

// Whether an image's list of modules takes this one from its library when the program starts.
bool is_listed_by_library(const Module *module);
bool summary_write(Context *ctx, const SummaryRequest *request, Span *bytes);

// ---- taken.c ----

// The modules of the objects that are taken: those whose ids are among `ids`, or else the others.
Modules host_modules(const Selection *selection, const Map *ids, bool among);
Strings host_undefined(const Selection *selection);
// Whether the symbol is visible to other files, unless a version script or the like hides it.
bool host_may_export(const Selection *selection, const char *name);
bool host_names(const Selection *selection, const char *name);
// Whether the output will name this input among the libraries that it needs.
bool line_needs(const Selection *selection, const Input *input);
// Whether the output will load this library. --as-needed drops one that it takes no symbol from.
bool host_loads(const Selection *selection, const Dependency *library);

// Keeps --as-needed from dropping a shared library that only device code needs.
void edits_keep_needed(Arena *arena, LineEdits *edits, const Input *input);
// Writes a temporary file of this name. NULL after an error.
const char *link_temporary(Context *ctx, const char *name, const Span *pieces, size_t count);

// ---- template_stubs.c ----

// Makes global each such stub that the link lacks, and takes the archive members that hold them.
const LineEdits *export_template_stubs(const Selection *selection);
// The one note of a link whose edits do so.
void note_template_stubs(const Selection *selection);

// ---- templates.c ----

typedef struct Template {
  const char *processor, *name;
  const uint8_t *start, *end;
} Template;

// False for NULL, and for a processor that had no compiler in that build.
bool has_templates(const Processor *processor);
bool add_template(Context *ctx, OutObject *object, const char *name);

// ---- tuned_output.c ----

// Does nothing without that option. False after reporting an error.
bool tune_output(const Selection *selection, const LinkOptions *options, const char *draft);

// ---- callbacks.c ----

// `has_libraries`: a shared library that cuweld linked is on the line, and may hold the callback.
void warn_of_dead_callbacks(const Selection *selection, bool has_libraries);

// ---- final.c ----

// Whether the modules that this record lists were shrunk. Such a library runs by itself, and a link
// treats it as one that cuweld did not link.
bool library_is_final(Context *ctx, const ElfFile *elf, const Record *record);
// Names the final files on the line: the libraries if the link has device code that might have
// shared theirs, and the objects if that link `is_whole` no longer.
void report_final_files(const Selection *selection, const Plan *plan, bool is_whole);

// ---- foreign.c ----

bool is_foreign(const Dependency *library);
bool has_nvccs_link(Arena *arena, const Dependency *library);
// The ids of the modules whose entry points a library defines and yet calls through the dynamic
// linker.
Map open_entries(Context *ctx, const ElfFile *elf);
// The id of its first module but for the device runtime, or NULL.
const char *first_module_id(Arena *arena, const Dependency *library);
// Reading a library's modules takes time, so at first it has none.
Library *foreign_library(const Selection *selection, const Dependency *dependency);
// Gives a foreign library its modules and its record. If it has lost them, it gets only an
// obstacle.
void open_foreign(const Selection *selection, const Library *library, const Dependency *dependency);
// Whether its host code names one of these device variables.
bool foreign_registers_any(const Dependency *library, const Map *names);
// Warns of each foreign library that has its own copy of one of the plan's variables.
// plan/crossing.h tells of the weak ones of the build's own links.
void warn_of_foreign_copies(const Selection *selection, const Plan *plan);

// ---- host_faults.c ----

// Each reports all the faults of its kind, and is false if there is one.
bool check_host_lto(const Selection *selection);
bool check_position_independence(const Selection *selection);
bool check_hidden_kernels(const Selection *selection, const Libraries *libraries);

// The ids of the modules whose wrappers and entry points other files must see, as they do under
// nvcc.
Map exported_modules(const Selection *selection);

// The ids of the modules that only repeat the code of the plan's own, after `nvcc -r`.
Strings repeating_ids(const Selection *selection, const Plan *plan);

// ---- large.c ----

// The options that do so, if the sizes call for it. Warns where it cannot be arranged. NULL after
// an error.
const LineEdits *place_large_code(const Selection *selection);

// ---- near_misses.c ----

void find_similar_symbols(const Selection *selection, const Strings *names, NearMisses *around);

// ---- offload.c ----

// Reports such code in the objects that the link takes. False if a kernel or a variable is in it.
bool check_offload(const Selection *selection);
// For a device link that lacks a symbol: names the archive members whose code could not be
// searched.
bool note_unsearched_members(const Selection *selection);

// ---- old_links.c ----

bool read_old_links(const Selection *selection, const Libraries *libraries, OldLinks *links);
// The object on the line that defines the module's wrapper, or NULL.
const HostObject *module_object(const Selection *selection, const char *id);
// The ids of the modules that the link covers. A placeholder may stand for all that no other does.
Map old_link_covers(const Selection *selection, const OldLinks *links, const OldLink *link);
// Its ids in the order in which its line gave the modules, if it was made with LTO or if not. The
// order decides which weak definition counts, and where each variable lies.
Strings old_link_order(Arena *arena, const OldLink *link, bool lto);

// ---- processors.c ----

// For a link whose processor has no templates. True if its line can run untouched.
bool pass_other_processor(const Selection *selection, const LinkOptions *options);
// Reports each object with device code that is for another processor than the link.
bool check_processors(const Selection *selection);

// ---- registration.c ----
// Writes the object that takes the place of nvcc's device-link object.

typedef struct RegistrationOptions {
  const Processor *processor;
  const char *soname;       // Or NULL
  Map exported;             // The ids of the modules whose wrappers and entry points are not hidden
  bool is_program;          // So no other file was linked against it
  bool stands_apart, joins; // As in a Record
  // The images are those of the build's own device links. The file then registers and unregisters
  // them at the same moments as nvcc's code.
  bool keeps_images;
  Span marks;                    // An old device link's MARKS_SECTION, or empty for the processor's
  const SummaryRequest *summary; // Or NULL, for a file that cannot join a link at load
  const char *stated;            // For OPTIONS_SECTION, or NULL
  Strings
      forwards;    // Runtime functions that the link wraps, so that a later file can take them over
  Strings exports; // Runtime functions that we offer to the libraries whose modules we claim
  Strings idle_ids; // Of modules that have nothing to register
  Strings bound;    // Symbols that the output exports, but that no other file may take over
} RegistrationOptions;

bool registration_write(Context *ctx, const Plan *plan, const RegistrationOptions *options,
                        Span *object);

// ---- runtimes.c ----

bool names_toolkit_library(const Input *input); // One that the linker does not find
// Gives the toolkit's file for each such library.
const LineEdits *find_toolkit_libraries(const Selection *selection, ToolRunner *tool_runner);
// Adds the first library that would define something that the link lacks. It may lack more once it
// has that one.
const LineEdits *next_missing_library(const Selection *selection, ToolRunner *tool_runner);
// Reports a library of CUDA's that the link lacks, and that could not be added.
bool check_cuda_libraries(const Selection *selection, ToolRunner *tool_runner);
// Says what a shared library has gained, and warns of a runtime of another major version.
void remark_on_libraries(const Selection *selection, ToolRunner *tool_runner);
// The archive that holds the device runtime, among the inputs. NULL if it is not there.
const Input *device_runtime_input(const Selection *selection);
// Adds that archive, if it is not there and can be found.
const LineEdits *add_device_runtime(const Selection *selection, ToolRunner *tool_runner);
// Puts the shared runtime in the static one's place, for the sake of `reason`.
bool use_shared_runtime(const Selection *selection, ToolRunner *tool_runner, const Library *reason,
                        LineEdits *edits);
// The input that supplies the CUDA runtime, or NULL.
const HostObject *runtime_object(const Selection *selection);

// ---- stub_names.c ----

// Makes each stub that the link lacks an alias of the other compiler's.
const LineEdits *alias_kernel_stubs(const Selection *selection);

// ---- versions.c ----

// Tells the toolbox which CUDA compiled the objects that are taken, and which one the line names.
void choose_toolkit(const Selection *selection, ToolRunner *tool_runner);
// A file of the toolkit that suits the inputs, or failing that of any. NULL if there is none.
const char *toolkit_file(const Selection *selection, ToolRunner *tool_runner, const char *file);
// If `runtime` is a libcudart of another major version than some object, warns and is true.
bool warn_of_other_runtime(const Selection *selection, ToolRunner *tool_runner, const char *runtime,
                           const char *outcome);

// ---- members.c ----

// An old link that stays unless new code needs one of its device symbols.
typedef struct Reserve {
  InheritedSettings inherited;
  Modules modules, loose;
  bool is_taken;
} Reserve;

// What a device link has drawn on so far.
typedef struct Supply {
  Link *link;
  const Selection *selection; // With the members that device code has needed
  Map passed;                 // The ids of the modules that an old link covers
  Modules extra;              // Modules that are in no object that the host linker takes
  Strings order; // The ids of the old links' modules, in the order in which those took them
  VEC(Reserve) reserves;
  VEC(TakenObject) offered; // By a spare's handle
} Supply;

// A request for the supply's modules, which may take some of its reserves at once. `libraries` have
// their symbols read.
bool device_request(Supply *supply, const Libraries *libraries,
                    const InheritedSettingsList *inherited_list, DeviceRequest *request);

// ---- broken.c ----

typedef struct Staleness {
  const char *fault;
  const char *unchecked; // Why it could not be told, or NULL
  bool took_loose;       // So it cannot be made again either
} Staleness;

#define TOOK_LOOSE_CODE "it took loose device code that is not on this line"

Staleness check_staleness(Link *link, const Selection *selection, const OldLink *old);
const char *dropped_kernel(const Link *link, const Selection *selection, const OldLink *old);
const char *lack_of_gpus(Context *ctx, const OldLink *old);
const char *misled_cub(Context *ctx, const OldLink *old);
// For a link whose entry point a shared library on the line defines, and calls, too.
const char *captured_entry(const Selection *selection, const OldLink *old);

// ---- libraries.c ----

// Their modules' symbols are not read yet. The foreign ones come last.
bool read_libraries(const Selection *selection, Libraries *libraries);
// The one that `library` was read from.
const Dependency *library_dependency(const Selection *selection, const Library *library);
// Those that have their modules, which a foreign one does once it is opened.
Libraries open_libraries(Arena *arena, const Libraries *libraries);
// Keeps each outer link that is needed at its place on the line, ahead of the libraries that it
// takes.
const LineEdits *keep_outer_links(const Selection *selection, const Libraries *libraries);
// Reports each library that the plan cannot use as it would. True if there is none.
bool check_library_uses(Context *ctx, const Selection *selection, ToolRunner *tool_runner,
                        const Plan *plan);
// Changes the line so that the output and the libraries that the plan uses call one CUDA runtime,
// and says what the registration object must do to that end. NULL after an error.
const LineEdits *bind_libraries(const Selection *selection, ToolRunner *tool_runner,
                                const Plan *plan, RegistrationOptions *registration);

// ---- verdicts.c ----

// `is_alone`: the output has no other device code, of its own or in a library.
Verdicts judge_old_links(Link *link, const Selection *selection, const OldLinks *links,
                         bool is_alone);
// The verdict on a link that has to go for this further cause. It stays if it cannot be made again.
LinkVerdict verdict_against(Link *link, const OldLink *old, LinkVerdict verdict, VerdictCause cause,
                            const char *reason);
// The verdict on a link once the try to replace it has failed, for the reason `failure`. It stays
// if its fault may never show, or if it took code that cuweld cannot give the new link.
LinkVerdict verdict_after_failure(Link *link, const Selection *selection, const OldLink *old,
                                  LinkVerdict verdict, const char *failure);
bool replaces_any(const Verdicts *verdicts);
// Says what was decided: at most one note of what was mended, and what could not be.
// `is_linked` is false if the new link has failed. `crossings` are the indirect calls that it
// serves.
const LineEdits *tell_verdicts(Context *ctx, const OldLinks *links, const Verdicts *verdicts,
                               bool is_linked, const Strings *crossings);

// ---- parties.c ----

size_t candidate_of_link(size_t index);
size_t candidate_of_library(const OldLinkDecisions *decisions, size_t index);
// Each party is by itself, but for the libraries that an outer link has joined.
ModuleGroups first_circles(Arena *arena, const OldLinkDecisions *decisions);
// A copy that can be changed, while the original stays as it is.
OldLinkDecisions decisions_copy(Arena *arena, const OldLinkDecisions *decisions);
// The settlement in which all that one of the plan's images holds is in one circle.
OldLinkDecisions settle_as_planned(Arena *arena, const OldLinkDecisions *decisions,
                                   const Plan *plan);
// Gives each module its party and its circle.
void assign_circles(const Selection *selection, const OldLinkDecisions *decisions);
// `plan` holds the images that cuweld has made.
JoinCandidates find_candidates(Link *link, const Selection *selection,
                               const OldLinkDecisions *decisions, const Plan *plan);
Fatbins linked_images_of(Context *ctx, const ElfFile *elf); // Of a shared library

// ---- replace.c ----

// Takes away each old link that is not kept whole and loose device code, and changes stubs. With
// `hides_lto`, objects with modules also lose the host's LTO. NULL after an error.
const LineEdits *replace_inputs(const Selection *selection, const OldLinks *links,
                                const Verdicts *verdicts, bool hides_lto);

// ---- finish.c ----

// `plan` holds the images that cuweld has made, and may be empty. NULL after an error.
const Selection *add_registration(Link *link, const Selection *selection,
                                  const OldLinkDecisions *decisions, const Plan *plan);

// ---- relink.c ----

// Whether the output has a module with no device link, or is a program that is left one by a
// shared library.
bool lacks_device_link(const Selection *selection);
bool show_library_symbols(Link *link, const Libraries *libraries);
// Whether the libraries have modules that must share an image, which none of them has.
bool libraries_need_image(Link *link, const Selection *selection,
                          const OldLinkDecisions *decisions);

typedef struct Relink {
  bool ok;                    // Else errors have been reported
  const Selection *selection; // With the members that only device code needs
  OldLinkDecisions decisions; // As it turned out
  Plan plan;
  Diagnostics messages;
} Relink;

// One try, with its messages kept aside.
Relink try_link(Link *link, const Selection *selection, const OldLinkDecisions *decisions);
// The link with no join but those that symbols force. It keeps each old link that it cannot better,
// and uses a foreign library for what nothing else defines.
Relink link_apart(Link *link, const Selection *selection, const OldLinkDecisions *decisions);
// Reports what was decided and said, and makes the changes to the line that follow.
Relink conclude_relink(Link *link, Relink result);

// ---- harm.c ----

typedef struct Harm {
  const char *text, *fix; // `text` is NULL if there is none, and `fix` may be
  bool is_table;          // A weak variable has other contents in each file
} Harm;

// What the link `after` changes that `before` did not. The kernels that reach one of `unanswered`
// may grow, since that call had no target.
Harm find_harm(Link *link, const Relink *before, const Relink *after, const Strings *unanswered);
// Names each weak symbol of which a file gets another file's.
void warn_of_weak_changes(Link *link, const Plan *plan);

// ---- joins.c ----

// For a line with no module to link: whether any join has to be tried. If not, it warns of what
// stays apart.
bool joins_need_link(Link *link, const Selection *selection, const OldLinkDecisions *decisions);
// The link with each join that is harmless. `apart` is the link of `selection` with none. The
// warnings of what stays apart are added to the result's messages.
Relink with_joins(Link *link, const Selection *selection, const Relink *apart);
