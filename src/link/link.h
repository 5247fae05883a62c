// The `link` room is the host's side of a link. An object from `nvcc -dc` calls a registration
// function that only a device link defines. So the host linker fails without a device link, and the
// device link is wrong unless it has exactly the modules that the host linker takes.
//
// A link takes one of two roads. Where the build has made its device links and they are sound, the
// line runs as it is (link_leave_alone). Otherwise, or if the linker then fails, this room finds
// the modules, has the `device` room link them, and gives the linker a line with the result on it
// (link_mend). Start with link.c, which lists the passes of each road. docs/links.md has the rules.
//
// The room's terms, besides those of plan/plan.h:
// - The *line* is the host linker's command line, and the *real linker* is the one that would run
//   without cuweld.
// - A *selection* is what the real linker takes from a line (see host/host.h). It never changes: a
//   pass returns *edits* to the line, and select_edited makes a new selection from them.
// - A module's *wrapper* is the host variable __fatbinwrap<id>, which points to its fatbin. Its
//   *entry point* is the function __cudaRegisterLinkedBinary<id>, which its constructor calls.
// - The *registration object* is the object in which cuweld hands its images to the real linker. It
//   defines the entry points.
// - A *placeholder* is an old link with no image, from a step that left its work to the host link.
// - A *record* is the note in which a file that cuweld linked lists its modules.
#pragma once
#include "device/device.h"
#include "format/format.h"
#include "host/host.h"
#include "options/options.h"
#include "plan/plan.h"

#include <time.h>

// ---- Opening a link (setup.c) ----

// What stays the same throughout one link. It must not be copied or moved, since its fields point
// at each other.
typedef struct Link {
  Context *ctx;
  LinkOptions options;
  Linker linker;
  LinkLine line;
  Inputs inputs;

  // The fields below only remember answers, so that no work is done twice.
  ObjectCatalog catalog;
  const Selection *plain; // What the linker takes from the user's inputs as they are
  ToolBackend tools;
  Map verdicts; // The verdict on each old link that has been checked, by its object's number
} Link;

// Fills in `link` and parses the linker's `arguments`. Returns false after reporting an error.
bool link_open(Context *ctx, const LinkOptions *options, const Linker *linker,
               const Strings *arguments, Link *link);
// Makes the command that runs the real linker with `words`. A long line goes into a response file.
// Returns false after reporting an error.
bool link_command(const Link *link, const Strings *words, Command *command);

// ---- Old links, and what becomes of them ----

// A device link that is already on the line, from the build's own -dlink step or from nvcc's link.
typedef struct OldLink {
  const HostObject *object;   // The object that holds it
  const Selection *selection; // What the linker takes from the line that it is on
  const char *title;          // For messages: "the device link in link.o"
  Records records;            // Its records, if cuweld made it
  RecordedOptions recorded;   // The options that it was made with, as far as they are known
  Fatbins images;

  Strings ids;             // The ids of all its modules, in the order of its entry points
  Modules modules;         // Those of its modules that are in objects on the line
  Modules loose;           // Its loose device code, of which a link of cuweld's holds a copy
  Modules library_modules; // Those of its modules that are in shared libraries that cuweld linked
  Libraries holding_libraries; // For each of those, its library
  const char *absent;          // The id of a module whose object is not on the line, or NULL
  bool takes_loose;            // It took loose device code that is not on the line
  // Each of its modules has a wrapper that cuweld's registration object could refer to.
  bool reaches_modules;
  // Why the link can be neither checked nor made again, or NULL.
  const char *obstacle;
} OldLink;

typedef VEC(OldLink) OldLinks;

// What becomes of an old link.
typedef enum OldLinkFate {
  FATE_KEPT,      // Its object stays on the line as it is
  FATE_REWRAPPED, // Its image stays as it is, inside cuweld's registration object
  FATE_REPLACED,  // cuweld makes the link again
} OldLinkFate;

// Why cuweld would change an old link.
typedef enum VerdictCause {
  CAUSE_NONE,
  CAUSE_ASKED,  // An option, its being a placeholder, or other code that needs its symbols
  CAUSE_BROKEN, // The output could not be trusted with it
  CAUSE_FLAWED, // It has a fault that may never show, so it stays if it cannot be mended
} VerdictCause;

typedef struct LinkVerdict {
  OldLinkFate fate;
  VerdictCause cause;
  const char *reason;    // The cause, in words
  const char *unchecked; // Why the link is not known to be current, or NULL
  const char *obstacle;  // Why it cannot be made again, or NULL
} LinkVerdict;

// One verdict for each old link, in their order.
typedef VEC(LinkVerdict) Verdicts;

// A library's module that the output has claimed, and the join group of the image that holds it.
typedef struct HeldModule {
  Module *module;
  size_t join_group;
} HeldModule;

// The old links and the shared libraries of a link, and what has been decided about them so far.
typedef struct OldLinkDecisions {
  Libraries libraries;
  OldLinks links;
  Verdicts verdicts;
  // Divides the device links of the process into join groups. Number 0 stands for the modules that
  // the build left to cuweld. Then comes a number for each old link, and then one for each library.
  // A Module's `original_link` is one of these numbers.
  ModuleGroups join_groups;
  VEC(HeldModule) held;
  Strings mended; // The indirect calls for which links of the build's were joined, in words
} OldLinkDecisions;

// ---- The two roads of a host link (link.c) ----

typedef struct LinkOutcome {
  bool ok;
  const Selection *selection; // With all the edits to the line. NULL if the inputs were not read
  OldLinkDecisions decisions;
  Plan plan;         // The plan of the device link that cuweld has made
  Strings words;     // The real linker's new line. Empty if it is to get the line as it was given
  bool only_records; // The only purpose of the new line is to give a shared library its record
  Diagnostics messages; // To be reported if this is the link that is carried out
} LinkOutcome;

// Finds the line's inputs, and sets `has_cuda` unless the line is certain to need nothing from
// cuweld. Returns false after reporting an error.
bool link_find_inputs(Link *link, bool *has_cuda);
// Takes the first road, which makes no device link. The outcome is not `ok` if something calls for
// link_mend. Its messages are in the outcome, and are not reported.
LinkOutcome link_leave_alone(Link *link);
// Takes the second road, which makes the device links that are missing or broken, and adds the
// libraries that the line lacks. The outcome is not `ok` if errors were reported.
LinkOutcome link_mend(Link *link);

// ---- The output file (output.c) ----

// Returns the path of the *draft*, where the real linker is to write, and adds it to `words`. The
// draft is a file beside the output, or else the output itself. Returns NULL after reporting an
// error.
const char *output_begin(const Selection *selection, bool may_draft, Strings *words);
// Returns the linker's `log` with the user's names in place of those of the draft and of changed
// copies of inputs.
const char *output_named_in(const Selection *selection, const char *draft, const char *log);
// Whether the linker has written the draft's name into the draft. The link must then be run again,
// to write the output directly.
bool output_names_draft(const Selection *selection, const char *draft);
// Checks what the real linker wrote, tunes and shrinks it if that was asked for, and gives it the
// output's name. Returns false after an error.
bool output_finish(const Selection *selection, const LinkOptions *options, const char *draft,
                   const char *linker);
// Cleans up after a link that has failed. It removes the draft, and the old output if the real
// linker would have removed that. `draft` may be NULL.
void output_abandon(const Selection *selection, const char *draft);

// ---- Explaining a failure of the real linker (template_stubs.c, host_faults.c) ----

// Reports each template kernel whose host stub is undefined because it is local to a shared
// library, where cuweld cannot make it global.
void explain_local_stubs(const Selection *selection);

// Reports that GCC's LTO has merged the assembler text of two CUDA objects, which then defines a
// label twice. Whether that happens depends on how GCC divides the program, so only the linker's
// `log` tells.
void explain_lto_clash(const Selection *selection, const char *log);

// ---- A device-link step, with no host link (dlink_step.c) ----

// What the step is to write to its output file.
typedef struct StepProduct {
  Span bytes; // Empty if the step is for nvcc's host link, and that needs no device link
  bool is_placeholder;
  bool
      has_unknown_input; // The step failed on an input that cuweld does not take, and that nvcc may
} StepProduct;

// Opens `link`, and makes the device link that `step` describes, as `nvcc -dlink` would.
LinkOutcome link_dlink_step(Context *ctx, const DeviceStep *step, Link *link, StepProduct *product);

// ---- nvcc's own device links (nvlink_failure.c, remembered_links.c) ----

// Sums up the `log` of a failed nvlink. The text continues the sentence "nvcc's own link ...".
const char *nvlink_failure_text(Arena *arena, const char *log);
// Whether a run of nvlink that succeeded has linked no kernel, because none of its modules has code
// for its architecture. nvlink only warns of such modules, even if there are no others. This
// function reports nothing.
bool nvlink_linked_nothing(Context *ctx, const NvlinkLine *line, const char *log);

// cuweld remembers the device links that it saw nvcc make. If one was made from the very modules
// that are now on a line, it is known to be current with no second run of nvlink.

// This environment variable names a folder that holds those facts in place of the cache, for the
// length of one run of nvcc.
#define SEEN_FOLDER_VARIABLE "CUWELD_SEEN_FOLDER"
// This one is set for a run of nvcc whose line has something that cuweld could not give a new link.
#define SEEN_BEYOND_VARIABLE "CUWELD_SEEN_BEYOND"

// Remembers a run of nvlink that began at `start` and wrote the file `cubin`. `inputs` are its
// files, -LFOLDER and -lNAME. It reports nothing.
void remember_device_link(Context *ctx, const LinkOptions *options, const Strings *inputs,
                          const char *cubin, struct timespec start);

// ---- Describing a link (account.c, commands.c) ----

// Gathers what `cuweld explain` prints of a link. With `optimized`, the result also holds the plan
// that -O would start from, if there is one.
LinkAccount link_account(Link *link, const LinkOutcome *outcome, bool optimized);

// Returns a shell script that does the link without cuweld. `command` is the host link as the user
// gave it: a compiler's line if `is_driver`, and otherwise the linker's own. Returns NULL after
// reporting why no such script exists.
const char *plain_commands(const Link *link, const LinkOutcome *outcome, const Strings *command,
                           bool is_driver);

// ---- What will happen at load (loading.c) ----

// Looks at the linked file `path` with its libraries as they are now. It gives a note for each
// reason that the driver will have to link device code at load, or a warning if the program will
// stop instead.
void foresee_loading(Context *ctx, const char *path);
