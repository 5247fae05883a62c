// What the files of the `link` room share, and no other room may call. link.h defines the terms.
//
// A function that returns LineEdits changes nothing itself: its comment says what the edits do. A
// function named check_... reports the faults that it finds, and returns false if there is one.
#pragma once
#include "link/link.h"

// ---- What many passes use (selection_queries.c, setup.c) ----

// Returns modules of the selected objects: if `among`, those whose ids are in `ids`, and otherwise
// the rest. `ids` may be NULL, for an empty set. It also sets each module's `origin` and `why`.
Modules host_modules(const Selection *selection, const Map *ids, bool among);
// Returns the host symbols that an object refers to and that nothing defines.
Strings host_undefined(const Selection *selection);
// Whether host code may use this kernel or variable: an object refers to it, or the output may
// export it.
bool host_names(const Selection *selection, const char *name);
// Whether the output will list this input among the shared libraries that it needs.
bool line_needs(const Selection *selection, const Input *input);
// Whether this library will be loaded with the output. --as-needed drops one from which the output
// takes no symbol.
bool host_loads(const Selection *selection, const Dependency *library);

// Adds the edit that keeps --as-needed from dropping a shared library which only device code needs.
void edits_keep_needed(Arena *arena, LineEdits *edits, const Input *input);
// Writes the `pieces`, one after another, to a temporary file of this name. Returns its path, or
// NULL after reporting an error.
const char *link_temporary(Context *ctx, const char *name, const Span *pieces, size_t count);

// ---- Choosing the toolkit (toolkit_choice.c) ----

// Tells `tool_runner` which version of CUDA compiled the selected objects, and which toolkit the
// line's own folders lead to.
void choose_toolkit(const Selection *selection, ToolRunner *tool_runner);
// Returns the path of a library `file` in the toolkit that suits the inputs, or else in any
// toolkit. Returns NULL if there is none.
const char *toolkit_file(const Selection *selection, ToolRunner *tool_runner, const char *file);
// Warns, and returns true, if `runtime` is a libcudart of another major version than some object
// was compiled by. `outcome` says what follows from that.
bool warn_of_other_runtime(const Selection *selection, ToolRunner *tool_runner, const char *runtime,
                           const char *outcome);

// ---- CUDA's libraries on the line (cuda_libraries.c) ----

// Whether the input is a -l that the linker does not find, and that names one of the toolkit's
// libraries.
bool names_toolkit_library(const Input *input);
// Puts the toolkit's file in the place of each such -l.
const LineEdits *find_toolkit_libraries(const Selection *selection, ToolRunner *tool_runner);
// Adds the first library that would define something that the link lacks. The caller must ask
// again, since that library may need others. The edits are empty if no library helps.
const LineEdits *next_missing_library(const Selection *selection, ToolRunner *tool_runner);
// Checks that the link does not still lack the CUDA runtime or libculibos.
bool check_cuda_libraries(const Selection *selection, ToolRunner *tool_runner);
// Gives a note of the libraries that cuweld has added to a shared library, and warns of a runtime
// of another major version than the objects.
void remark_on_libraries(const Selection *selection, ToolRunner *tool_runner);
// Returns the input that is the device runtime's archive, libcudadevrt.a, or NULL if the line lacks
// it.
const Input *device_runtime_input(const Selection *selection);
// Adds that archive, if the line lacks it and it can be found.
const LineEdits *add_device_runtime(const Selection *selection, ToolRunner *tool_runner);
// Adds the edits that put the shared CUDA runtime in the static one's place, because the library
// `reason` uses the shared one. Returns false after reporting an error.
bool use_shared_runtime(const Selection *selection, ToolRunner *tool_runner, const Library *reason,
                        LineEdits *edits);
// Returns the archive member or shared library that supplies the CUDA runtime, or NULL.
const HostObject *runtime_object(const Selection *selection);

// ---- Other processors (processors.c) ----

// Handles a link for a processor that cuweld cannot write objects for. Returns true if its line can
// run untouched, and false after reporting an error.
bool pass_other_processor(const Selection *selection, const LinkOptions *options);
// Checks that cuweld can write objects for the link's processor, and that no object with device
// code is for another.
bool check_processors(const Selection *selection);

// ---- The host side of CUDA objects (host_faults.c) ----

// Checks that the host's -flto hides no object's device code.
bool check_host_lto(const Selection *selection);
// Checks that each CUDA object of a shared library was compiled with -fPIC.
bool check_position_independence(const Selection *selection);
// Checks that no object launches a library's kernel whose host stub is hidden.
bool check_hidden_kernels(const Selection *selection, const Libraries *libraries);

// Returns the ids of the modules whose wrappers and entry points other files must see, as they do
// under nvcc.
Map exported_modules(const Selection *selection);

// Returns the ids of the modules that `nvcc -r` added, and that only repeat the code of the plan's
// own modules.
Strings repeating_ids(const Selection *selection, const Plan *plan);

// ---- Code from clang that cuweld cannot link (offload.c) ----

// Reports such code in the selected objects. It is an error, and the result is false, if a kernel
// or a variable is in it. Otherwise it is a warning.
bool check_offload(const Selection *selection);
// Gives a note for each archive member with such code that is not in the link. It may define a
// symbol that the device link lacks. Returns false if an archive cannot be read.
bool note_unsearched_members(const Selection *selection);

// ---- Shared libraries with device code (libraries.c) ----

// Reads the shared libraries that have modules, but not yet the modules' symbols. The foreign
// libraries come last. Returns false after reporting an error.
bool read_libraries(const Selection *selection, Libraries *libraries);
// Returns the file that `library` was read from.
const Dependency *library_dependency(const Selection *selection, const Library *library);
// Returns the libraries whose modules have been read: all but the foreign ones that are not open.
Libraries open_libraries(Arena *arena, const Libraries *libraries);
// Keeps --as-needed from dropping a shared library that is the outer link of another. It has to
// stay at its place on the line, ahead of the libraries whose modules it takes.
const LineEdits *keep_outer_links(const Selection *selection, const Libraries *libraries);

// ---- Libraries that cuweld did not link (foreign.c) ----

// Whether a shared library has -dc modules, and cuweld did not link it.
bool is_foreign(const Dependency *library);
// Whether it is foreign, and nvcc's device link is inside it.
bool has_nvccs_link(Arena *arena, const Dependency *library);
// Returns the ids of the modules whose entry points a library defines and yet calls through the
// dynamic linker. Another file can take those calls over.
Map open_entries(Context *ctx, const ElfFile *elf);
// Returns the id of a library's first module, apart from the device runtime. Returns NULL if it has
// none.
const char *first_module_id(Arena *arena, const Dependency *library);
// Returns the Library for a foreign one. It has no modules yet, since reading them takes time.
Library *foreign_library(const Selection *selection, const Dependency *dependency);
// *Opens* a foreign library, which gives it its modules and a record. If its modules cannot be used
// at all, it gets only an `obstacle`. It does nothing to any other library, or a second time.
void open_foreign(const Selection *selection, const Library *library, const Dependency *dependency);
// Whether the library's host code may register one of these device variables.
bool foreign_registers_any(const Dependency *library, const Map *names);
// Warns of each foreign library that has its own copy of one of the plan's variables. The weak
// variables of the build's own links are left to warn_of_candidates_apart.
void warn_of_foreign_copies(const Selection *selection, const Plan *plan);

// ---- Inputs that were shrunk with --final (shrunk_inputs.c) ----

// Whether a library's modules, which `record` lists, were shrunk with --final. Such a library still
// runs by itself, but no link can use its device code.
bool library_is_final(Context *ctx, const ElfFile *elf, const Record *record);
// Warns of the files on the line that were shrunk with --final. It names libraries if the link has
// device code that might have shared theirs. If the device link has failed or lacks symbols,
// `is_whole` is false, and it names both libraries and objects.
void report_final_files(const Selection *selection, const Plan *plan, bool is_whole);

// ---- Reading old links (old_links.c) ----

// Reads each old link among the selected objects, and finds its modules. Returns false after
// reporting an error.
bool read_old_links(const Selection *selection, const Libraries *libraries, OldLinks *links);
// Returns the selected object that defines the wrapper of the module `id`, or NULL.
const HostObject *module_object(const Selection *selection, const char *id);
// Returns the ids of the modules that `link` covers. A placeholder may also cover all those that
// none of `links` names.
Map old_link_covers(const Selection *selection, const OldLinks *links, const OldLink *link);
// Returns the link's ids in the order in which its line gave the modules. `lto` says whether it is
// assumed to have been made with LTO. The order decides which weak definition counts, and where
// each variable lies.
Strings old_link_order(Arena *arena, const OldLink *link, bool lto);

// ---- Device links that cuweld saw nvcc make (remembered_links.c) ----

typedef struct RememberedLink {
  bool was_seen;          // cuweld saw each of the image's cubins being linked
  bool is_current;        // They were linked from the very modules that were asked about
  bool took_loose;        // The link took loose device code too, of which LTO leaves no trace
  bool has_unknown_input; // Its line had something that cuweld could not give a new link
} RememberedLink;

// Returns what cuweld remembers of the link that made `image`.
RememberedLink recall_link(Context *ctx, const LinkOptions *options, const Fatbin *image,
                           const Modules *modules);

// ---- Faults of one old link (broken.c) ----

typedef struct Staleness {
  const char *fault;     // Why the link is stale, or NULL
  const char *unchecked; // Why that could not be checked, or NULL
  bool took_loose;       // It took loose device code, so it cannot be made again either
} Staleness;

#define TOOK_LOOSE_CODE "it took loose device code that is not on this line"

// Finds out whether the link was made from other versions of its modules than the line has now.
Staleness find_staleness(Link *link, const Selection *selection, const OldLink *old);
// The next four functions each look for one fault. They return it in words, or NULL.
//
// The link lacks a kernel that host code launches, or that a shared library exports.
const char *dropped_kernel(const Link *link, const Selection *selection, const OldLink *old);
// The link has code for none of the GPUs that its modules were built for.
const char *lack_of_gpus(Context *ctx, const OldLink *old);
// The link gives CUB a virtual architecture that CUB was not compiled for.
const char *misled_cub(Context *ctx, const OldLink *old);
// The link defines an entry point that a shared library on the line defines too, and would get that
// library's call.
const char *captured_entry(const Selection *selection, const OldLink *old);

// ---- Deciding which old links stay (verdicts.c) ----

// Returns the verdict on each old link. `is_alone` says that the output has no other device code,
// either of its own or in a library.
Verdicts judge_old_links(Link *link, const Selection *selection, const OldLinks *links,
                         bool is_alone);
// Returns `verdict` changed so that the link is replaced, for this cause and reason. If the link
// cannot be made again, its fate stays as it was and the verdict gets an `obstacle`.
LinkVerdict verdict_against(Link *link, const OldLink *old, LinkVerdict verdict, VerdictCause cause,
                            const char *reason);
// Returns the verdict on a link after the try to replace it has failed, for the reason `failure`.
// The link is kept after all if its fault may never show, or if it took code that cuweld cannot
// give the new link.
LinkVerdict verdict_after_failure(Link *link, const Selection *selection, const OldLink *old,
                                  LinkVerdict verdict, const char *failure);
bool replaces_any(const Verdicts *verdicts);
// Reports what was decided: at most one note of what was mended, and a message for each link that
// could not be. `is_linked` is false if the new link has failed. `calls` describes the indirect
// calls for which links were joined. The edits only describe the verdicts, for -v and `explain`.
const LineEdits *tell_verdicts(Context *ctx, const OldLinks *links, const Verdicts *verdicts,
                               bool is_linked, const Strings *calls);

// ---- Placeholders (placeholder.c) ----

#define PLACEHOLDER_SYMBOL "device_link_was_left_to_cuweld__put_cuweld_in_front_of_this_link"
// Among a placeholder's ids, this stands for every module that no other device link names.
#define PLACEHOLDER_REST "_cuweld_rest"

typedef struct Placeholder {
  Modules modules;    // The modules that it covers
  bool covers_rest;   // It also covers every module that no other device link names
  bool takes_members; // It takes its modules out of their archives, as a whole link would
  const char *stated; // Its options, as the text of OPTIONS_SECTION
} Placeholder;

// Returns the bytes of the placeholder's object file.
Span placeholder_write(Arena *arena, const Processor *processor, const Placeholder *placeholder);

// ---- Where a device link gets its modules (module_source.c) ----

// An old link that stays, unless new code needs one of its device symbols.
typedef struct KeptLink {
  InheritedSettings inherited;
  // Its modules and its loose device code. Both are empty if it cannot be replaced.
  Modules modules, loose;
  bool is_taken; // New code needs it, so it is being replaced after all
} KeptLink;

// The host link as a source of modules for one device link. It changes as that link asks for more.
typedef struct ModuleSource {
  Link *link;
  const Selection *selection; // With the members that device code has needed so far
  Map passed;                 // The ids of the modules that an old link covers, which are left out
  Modules extra;              // Modules to link that are in no object that the host linker takes
  Strings order; // The ids of the old links' modules, in the order in which those links took them
  VEC(KeptLink) kept_links; // One for each old link
  VEC(TakenObject) offered; // For each SpareModule's handle, where that module is
} ModuleSource;

// Fills in the request for a device link of the source's modules. It takes at once any kept link
// that those need. The symbols of `libraries` must have been read. Returns false after an error.
bool device_request(ModuleSource *source, const Libraries *libraries,
                    const InheritedSettingsList *inherited_list, DeviceRequest *request);

// ---- Near misses for an undefined device symbol (near_misses.c) ----

// Adds to `around` the symbols on the line whose names are like one of `names`.
void find_similar_symbols(const Selection *selection, const Strings *names, NearMisses *around);

// ---- The device link that cuweld makes (relink.c) ----

// Whether the output has a module with no device link, or is a program to which a shared library
// leaves its device link.
bool lacks_device_link(const Selection *selection);
// Reads the symbols of the libraries' modules. Returns false after an error.
bool show_library_symbols(Link *link, const Libraries *libraries);
// Whether the libraries have modules that must share an image, though no library has such an image.
// The output then needs one, even with no module of its own.
bool libraries_need_image(Link *link, const Selection *selection,
                          const OldLinkDecisions *decisions);

// The result of one try at the device link. It may be thrown away, so its messages are not reported
// yet.
typedef struct LinkAttempt {
  bool ok;                    // If this is false, `messages` says why
  const Selection *selection; // With the members that only device code needs
  OldLinkDecisions decisions; // As they turned out
  Plan plan;
  Diagnostics messages;
} LinkAttempt;

// Makes the device link once, with these decisions.
LinkAttempt try_link(Link *link, const Selection *selection, const OldLinkDecisions *decisions);
// Makes the device link with no joins but those that symbols force. It keeps each old link that it
// cannot improve on, and opens foreign libraries if nothing else defines a symbol.
LinkAttempt link_apart(Link *link, const Selection *selection, const OldLinkDecisions *decisions);
// Reports the verdicts and the messages of the try that was chosen, and makes the changes to the
// line that follow from it.
LinkAttempt conclude_attempt(Link *link, LinkAttempt result);

// ---- The device links of a process (join_candidates.c) ----

// These two return the number of an old link or of a library in OldLinkDecisions.join_groups.
size_t number_of_old_link(size_t index);
size_t number_of_library(const OldLinkDecisions *decisions, size_t index);
// Returns the join groups that a link starts with. Each device link is by itself, except that
// libraries with the same outer link are together.
ModuleGroups first_join_groups(Arena *arena, const OldLinkDecisions *decisions);
// Returns a copy that can be changed, while the original stays as it is.
OldLinkDecisions decisions_copy(Arena *arena, const OldLinkDecisions *decisions);
// Returns the decisions once `plan` has been carried out. All the modules that one of its images
// holds or claims are then in one join group.
OldLinkDecisions decisions_after_plan(Arena *arena, const OldLinkDecisions *decisions,
                                      const Plan *plan);
// Sets the original link and the join group of each module of the old links and the libraries.
void assign_join_groups(const Selection *selection, const OldLinkDecisions *decisions);
// Returns one candidate for each join group, with its indirect calls and its variables. `plan`
// holds the images that cuweld has made. A library that cannot matter is left out.
JoinCandidates find_candidates(Link *link, const Selection *selection,
                               const OldLinkDecisions *decisions, const Plan *plan);
// Returns the images in a shared library that come from a device link.
Fatbins linked_images_of(Context *ctx, const ElfFile *elf);

// ---- What speaks against a join (join_obstacles.c) ----

// A reason that two device links cannot share an image.
typedef struct JoinObstacle {
  const char *text, *fix; // `text` is NULL if there is no obstacle, and `fix` may be NULL
  bool is_table;          // The obstacle is a weak variable that has other contents in each file
} JoinObstacle;

// Returns what the joined link `after` would change for the worse, compared with the link `before`.
// `unanswered` names functions with an indirect call that had no target. The kernels that reach
// those may need more resources than before.
JoinObstacle find_join_obstacle(Link *link, const LinkAttempt *before, const LinkAttempt *after,
                                const Strings *unanswered);
// Warns of each weak symbol for which a file now gets another file's different definition.
void warn_of_weak_changes(Link *link, const Plan *plan);

// ---- Joins that no symbol asks for (joins.c) ----

// For a line with no module to link, returns whether cuweld has to make a device link all the same,
// to join old links or libraries. If not, it warns of what stays apart.
bool joins_need_link(Link *link, const Selection *selection, const OldLinkDecisions *decisions);
// Returns the link with every join to which there is no obstacle. `apart` is the link of
// `selection` with no such joins. The warnings of what stays apart are added to the result's
// messages.
LinkAttempt with_joins(Link *link, const Selection *selection, const LinkAttempt *apart);

// ---- Local stubs of template kernels (template_stubs.c) ----

// Makes global each local stub of a template kernel that the link lacks, and takes the archive
// members that hold them.
const LineEdits *export_template_stubs(const Selection *selection);
// Gives one note if the selection's edits have made such stubs global.
void note_template_stubs(const Selection *selection);

// ---- Kernels that cross between nvcc and clang (stub_aliases.c) ----

// Makes each kernel's host stub that the link lacks an alias of the stub that the other compiler
// made.
const LineEdits *alias_kernel_stubs(const Selection *selection);

// ---- Stubs that hide a library's function (exit_stubs.c) ----

// Returns a selection in which no host call of a library's function goes to the stub of a
// __device__ function with the same name. `inputs` are all those of the line, since a selection may
// have stopped before the C library. Returns NULL after an error, and if `selection` is NULL.
const Selection *uncover_library_functions(const Selection *selection, const Inputs *inputs);
// Gives one note if the selection's edits have taken out such stubs.
void note_uncovered_functions(const Selection *selection);

// ---- cuFFT's callbacks (callbacks.c) ----

// Warns if the link sets a callback that cuFFT can never call. `has_libraries` says that the line
// has a shared library with modules, which may hold the callback.
void warn_of_dead_callbacks(const Selection *selection, bool has_libraries);

// ---- The precompiled code of runtime/ (templates.c) ----

// An object file that was compiled from runtime/ for one processor when cuweld was built. cuweld
// copies it into the objects that it writes.
typedef struct Template {
  const char *processor, *name;
  const uint8_t *start, *end;
} Template;

// Whether this build of cuweld can write objects for the processor. It is false for NULL, and for a
// processor that had no compiler when cuweld was built.
bool has_templates(const Processor *processor);
// Adds the code of the template `name` to `object`. Returns false after an error.
bool add_template(Context *ctx, OutObject *object, const char *name);

// ---- The summary, for a link at load (summary.c) ----

typedef struct SummaryRequest {
  const Plan *plan;
  Modules modules;  // The output's modules, in the order of its record
  const char *name; // The output's soname, or its file's name
  // The output has a static CUDA runtime, so its modules can only be claimed all together.
  bool has_own_runtime;
  bool has_other_images;    // It also registers device code that is in none of the plan's images
  bool has_old_links;       // Its images are those of the build's links, or take their place
  bool stands_apart, joins; // As in a Record
  bool is_proxy;            // The modules are a foreign library's, and the plan is empty
} SummaryRequest;

// Whether a module is a library's that the registration object need not copy. An image's list of
// modules then gets it from the library when the program starts.
bool is_listed_by_library(const Module *module);
// Writes the summary of runtime/runtime.h to `bytes`. Returns false after reporting a damaged
// module.
bool summary_write(Context *ctx, const SummaryRequest *request, Span *bytes);

// ---- The registration object (registration.c) ----

typedef struct RegistrationOptions {
  const Processor *processor;
  const char *soname;       // The output's soname, or NULL
  Map exported;             // The ids of the modules whose wrappers and entry points are not hidden
  bool is_program;          // The output is no library, so no other file is linked against it
  bool stands_apart, joins; // As in a Record
  // The images are those of the build's own device links. The output then registers and unregisters
  // them at the same moments as nvcc's code would.
  bool keeps_images;
  const SummaryRequest *summary; // NULL for a file that takes no part in a link at load
  const char *stated;            // The text of OPTIONS_SECTION, or NULL for no such section
  // The functions of the CUDA runtime that the link wraps, so that another file can send their
  // calls to its own runtime.
  Strings forwards;
  // The functions of the CUDA runtime that the output offers to libraries whose modules it claims.
  Strings exports;
  Strings idle_ids; // The ids of modules that need an entry point, but have nothing to register
  Strings bound;    // Symbols that the output exports, but that no other file may take over
} RegistrationOptions;

// Writes the object that takes the place of nvcc's device-link object. Returns false after
// reporting an error.
bool registration_write(Context *ctx, const Plan *plan, const RegistrationOptions *options,
                        Span *object);

// ---- Fitting the line to the libraries that a plan uses (library_uses.c) ----

// Checks that each library can be used as the plan would use it.
bool check_library_uses(Context *ctx, const Selection *selection, ToolRunner *tool_runner,
                        const Plan *plan);
// Changes the line so that the output loads the libraries that the plan uses, and calls one CUDA
// runtime with them. It sets in `registration` what the registration object must do to that end.
// Returns NULL after an error.
const LineEdits *bind_libraries(const Selection *selection, ToolRunner *tool_runner,
                                const Plan *plan, RegistrationOptions *registration);

// ---- Changed copies of inputs (replace.c) ----

// Takes off the line each old link whose object is not kept, and all loose device code. It also
// puts changed copies in the place of the objects whose stubs are edited. With `hides_lto`, objects
// with modules lose their code for the host's LTO too. Returns NULL after an error.
const LineEdits *replace_inputs(const Selection *selection, const OldLinks *links,
                                const Verdicts *verdicts, bool hides_lto);

// ---- Adding the registration object (add_registration.c) ----

// Returns the selection with the old links that go taken off the line, and with the registration
// object added if one is needed. `plan` holds the images that cuweld has made, and may be empty.
// Returns NULL after an error.
const Selection *add_registration(Link *link, const Selection *selection,
                                  const OldLinkDecisions *decisions, const Plan *plan);

// ---- Guarding CUDA's calls for --guard-fpe (guard.c) ----

// Makes the calls into CUDA's libraries run with floating-point traps masked. It adds a wrapper,
// and a --wrap, for each such function that the selected objects call. Returns NULL after an error.
const LineEdits *guard_cuda_calls(const Selection *selection);

// ---- Very large device code (large_code.c) ----

// Moves the device code out from between the host's code and data, if the output is so large that
// it would not link otherwise. It warns where that cannot be arranged. Returns NULL after an error.
const LineEdits *place_large_code(const Selection *selection);
