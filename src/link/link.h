// What other rooms may call of the `link` room.
#pragma once
#include "device/device.h"
#include "format/format.h"
#include "host/host.h"
#include "options/options.h"
#include "plan/plan.h"

#include <time.h>

// ---- job.c ----

// It must stay where it is, since its parts point at each other.
typedef struct Link {
  Context *ctx;
  LinkOptions options;
  Linker linker;
  LinkLine line;
  Inputs inputs;

  // Each of these only remembers answers, so that no work is done twice.
  ObjectCatalog catalog;
  const Selection *plain; // What the linker takes from the user's inputs as they are
  ToolBackend tools;
  Map verdicts; // On the old links that have been checked, by their objects' names
} Link;

// Reads the line.
bool link_open(Context *ctx, const LinkOptions *options, const Linker *linker,
               const Strings *arguments, Link *link);
// A run of the real linker with these words. False after an error.
bool link_command(const Link *link, const Strings *words, Command *command);

// ---- loading.c ----

// A note for each reason that the driver will link it at load, or a warning if it cannot.
void foresee_loading(Context *ctx, const char *path);

// ---- nvlink_failure.c ----

// `log` is what a failed nvlink said. The text continues "nvcc's own link ...".
const char *nvlink_failure_text(Arena *arena, const char *log);
// nvlink only warns of a module that lacks its architecture, even if they all do. This tells
// whether a run that succeeded had such objects alone, and so linked no kernel. It reports nothing.
bool nvlink_linked_nothing(Context *ctx, const NvlinkLine *line, const char *log);

// ---- seen.c ----
// What cuweld remembers of the device links that it saw nvcc make. A link that it saw made from the
// very modules that are now on the line is current, with no second run of nvlink.

// Names a folder that holds this knowledge in place of the cache, for the length of one nvcc.
#define SEEN_FOLDER_VARIABLE "CUWELD_SEEN_FOLDER"
// Set for an nvcc whose line has something that cuweld does not take.
#define SEEN_BEYOND_VARIABLE "CUWELD_SEEN_BEYOND"

// For a run of nvlink that began at `start` and wrote the file `cubin`. `inputs` are its files,
// -LFOLDER and -lNAME. Reports nothing.
void seen_remember(Context *ctx, const LinkOptions *options, const Strings *inputs,
                   const char *cubin, struct timespec start);

// ---- template_stubs.c ----

// After the linker has failed: reports the stubs that lie in shared libraries, and so stay local.
void explain_local_stubs(const Selection *selection);

// ---- host_faults.c ----

// GCC's LTO may merge the assembler text of two CUDA objects, which then defines a label twice.
// That depends on how it divides the program, so only the linker's `log` tells.
void explain_lto_clash(const Selection *selection, const char *log);

// ---- old_links.c ----

typedef struct OldLink {
  const HostObject *object;
  const Selection *selection; // Of the line that it is on
  const char *title;          // For messages: "the device link in link.o"
  Records records;            // If cuweld made it
  RecordedOptions recorded;
  Fatbins images;

  Strings ids;          // Of all its modules, in the order of its entry points
  Modules modules;      // Those that are in objects on the line
  Modules loose;        // Loose device code, of which a link of cuweld's holds a copy
  Modules borrowed;     // Those that are in shared libraries that cuweld linked
  Libraries lenders;    // Those libraries
  const char *absent;   // The id of one whose object is not on the line, or NULL
  bool takes_loose;     // It names loose device code, which no object defines a wrapper for
  bool reaches_modules; // Another registration object could refer to each of its modules
  // Why it can be neither checked nor made again, or NULL.
  const char *obstacle;
} OldLink;

typedef VEC(OldLink) OldLinks;

// ---- output.c ----

// Gives the draft: where the real linker is to write, which may be the output itself. Adds that to
// `words`. NULL after an error.
const char *output_begin(const Selection *selection, bool may_draft, Strings *words);
// What the linker said, with the user's names wherever it gave the draft's or a changed copy's.
const char *output_named_in(const Selection *selection, const char *draft, const char *log);
// Whether the linker has put the draft's name into it, so that it must write the output itself.
bool output_names_draft(const Selection *selection, const char *draft);
// Checks what the real linker wrote, and gives it the output's name.
bool output_finish(const Selection *selection, const LinkOptions *options, const char *draft,
                   const char *linker);
// After a link that failed before the real linker could finish: removes the old output if that
// linker would have. `draft` may be NULL.
void output_abandon(const Selection *selection, const char *draft);

// ---- verdicts.c ----

typedef enum OldLinkFate {
  FATE_KEPT,
  FATE_REWRAPPED, // Its image stays as it is, inside cuweld's registration object
  FATE_REPLACED,
} OldLinkFate;

typedef enum VerdictCause {
  CAUSE_NONE,
  CAUSE_ASKED,  // By an option, a placeholder, or other code that needs its symbols
  CAUSE_BROKEN, // The output could not be trusted with it
  CAUSE_FLAWED, // It has a fault that may never show, so it stays if it cannot be mended
} VerdictCause;

typedef struct LinkVerdict {
  OldLinkFate fate;
  VerdictCause cause;
  const char *reason;    // For the cause, in words
  const char *unchecked; // Why it is not known to be current, or NULL
  const char *obstacle;  // Why it cannot be made again, or NULL
} LinkVerdict;

// One for each old link, in their order.
typedef VEC(LinkVerdict) Verdicts;

// ---- parties.c ----

// A library's module that the output has claimed, and the circle of the image that holds it.
typedef struct HeldModule {
  Module *module;
  size_t circle;
} HeldModule;

// The old links, with the libraries beside them and what has been decided so far.
typedef struct OldLinkDecisions {
  Libraries libraries;
  OldLinks links;
  Verdicts verdicts;
  // Divides the parties of format/module.h into circles. After party 0 comes each old link, and
  // then each library.
  ModuleGroups circles;
  VEC(HeldModule) held;
  Strings mended; // The crossings that have joined links of the build's, in words
} OldLinkDecisions;

// ---- link.c ----

typedef struct LinkOutcome {
  bool ok;
  const Selection *selection; // With all the edits to the line. NULL if it was not read
  OldLinkDecisions decisions;
  Plan plan;            // Of the device link that cuweld has made
  Strings words;        // For the real linker. Empty if it is to get the line as it was given
  bool only_records;    // All that they change is to give a shared library its record
  Diagnostics messages; // To be reported if this is the link that is carried out
} LinkOutcome;

// Finds the inputs, and sets `has_cuda` unless the line is certain to need nothing from cuweld.
bool link_find_inputs(Link *link, bool *has_cuda);
// It is not `ok` if something calls for link_mend.
LinkOutcome link_leave_alone(Link *link);
LinkOutcome link_mend(Link *link);

// ---- account.c ----

// With `optimized`, it also holds the plan that -O would start from, if there is one.
LinkAccount link_account(Link *link, const LinkOutcome *outcome, bool optimized);

// ---- alone.c ----

typedef struct StepProduct {
  Span bytes; // There are none if nvcc's host link needs no device link
  bool is_placeholder;
  bool is_beyond; // The step failed on an input that cuweld does not take, and that nvcc may
} StepProduct;

LinkOutcome link_alone(Context *ctx, const DeviceStep *step, Link *link, StepProduct *product);

// ---- commands.c ----

// A shell script. `command` is the host link as it would be run without cuweld: a compiler's line
// if `is_driver`, else the linker's own. NULL after reporting why no such commands exist.
const char *plain_commands(const Link *link, const LinkOutcome *outcome, const Strings *command,
                           bool is_driver);
