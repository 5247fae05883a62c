// The one place that reads what nvlink, nvJitLink and ptxas say. They share their messages. Their
// exit status is not enough, since each has been seen to lose code, or to make some up, and still
// report success.
#include "device/private.h"

#include <stdlib.h>
#include <string.h>

// Returns the text in single quotes that directly follows `lead` in the line, or NULL.
static const char *quoted_after(Arena *arena, const char *line, const char *lead) {
  const char *start = strstr(line, lead);
  if (!start || *(start += strlen(lead)) != '\'') return NULL;
  return str_of_span(arena, span_of(start + 1, strcspn(start + 1, "'")));
}

static unsigned number_after(const char *line, const char *lead) {
  const char *start = strstr(line, lead);
  return start ? (unsigned)strtoul(start + strlen(lead), NULL, 0) : 0;
}

// The messages that name one symbol, and the list that each adds it to.
static const struct {
  const char *lead;
  size_t list;
} namings[] = {
    {"Undefined reference to ", offsetof(ToolFindings, undefined)},
    {"Unresolved extern function ", offsetof(ToolFindings, undefined)},
    {"Unresolved extern variable ", offsetof(ToolFindings, undefined)},
    {"Multiple definition of ", offsetof(ToolFindings, duplicates)},
    {"Linking globals named ", offsetof(ToolFindings, duplicates)},
    {"Prototype doesn't match for ", offsetof(ToolFindings, mismatched)},
    {"Size doesn't match for ", offsetof(ToolFindings, mismatched)},
};

// Adds what an error line tells to `findings`. Returns false if cuweld does not know the line.
static bool read_known_error(Arena *arena, const char *line, ToolFindings *findings) {
  for (size_t i = 0; i < countof(namings); i++) {
    const char *name = quoted_after(arena, line, namings[i].lead);
    if (name) strings_add_once(arena, (Strings *)((char *)findings + namings[i].list), name);
    if (name) return true;
  }
  static const char lead[] = "Size does not match for ";
  const char *under_lto = strstr(line, lead);
  if (under_lto) under_lto += strlen(lead);
  if (under_lto)
    strings_add_once(arena, &findings->mismatched,
                     str_of_span(arena, span_of(under_lto, strcspn(under_lto, " "))));
  SharedFault shared = {quoted_after(arena, line, "Entry function "),
                        number_after(line, "too much shared data ("),
                        number_after(line, " bytes, ")};
  if (shared.kernel && shared.size) vec_push(arena, &findings->shared, shared);
  if (under_lto || (shared.kernel && shared.size)) return true;
  RegisterFault fault = {
      quoted_after(arena, line, "entry function "), quoted_after(arena, line, "calls function "),
      number_after(line, "max regcount of "), number_after(line, "with regcount of ")};
  if (fault.kernel && fault.callee) vec_push(arena, &findings->registers, fault);
  bool overflow = strstr(line, "too much global constant data");
  findings->constant_overflow |= overflow;
  // Under LTO these two lines follow a symbol that is defined twice.
  if (findings->duplicates.count &&
      (strstr(line, "NVVM_ERROR_COMPILATION") || strstr(line, "elfLink JIT compile failed")))
    return true;
  return (fault.kernel && fault.callee) || overflow || strstr(line, "merge_elf failed") ||
         strstr(line, "elfLink fatbinary error") || strstr(line, "aborted due to errors") ||
         str_starts(line, "ERROR ");
}

// Whether a log shows that the link is wrong, whatever the tool's status. nvlink only warns when a
// module's code is missing from the image. nvJitLink returns success for a symbol that is defined
// twice, and under LTO makes up a variable that is not defined at all.
static bool tells_of_failure(const char *text) {
  static const char *const marks[] = {"not found in", "Skipping incompatible",
                                      "error   :", "fatal   :", "Unresolved extern"};
  for (size_t i = 0; i < countof(marks); i++)
    if (strstr(text, marks[i])) return true;
  return false;
}

bool log_warns(const char *log) { return strstr(log, "warning"); }

void log_read(Arena *arena, const char *log, bool succeeded, ToolFindings *findings) {
  bool failed = !succeeded || tells_of_failure(log);
  findings->failed |= failed;
  findings->too_new |= strstr(log, "newer version") || strstr(log, "Unsupported .version");
  findings->unknown_arch |= strstr(log, "UNRECOGNIZED_ARCH") != NULL;
  Strings lines = str_split(arena, log, "\n");
  vec_each(each, &lines) {
    const char *line = *each, *kernel = quoted_after(arena, line, "Stack size for entry function ");
    const char *target = quoted_after(arena, line, "not supported on .target ");
    Arch lacking;
    if (failed && target && arch_parse(target, &lacking))
      arches_add(arena, &findings->lacking_targets, lacking);
    if (kernel) strings_add_once(arena, &findings->unknown_stacks, kernel);
    // These warnings follow from cuweld's own choices, which it explains itself where they matter.
    if (strstr(line, "so doing partial LTO") || strstr(line, "-ewp compiled objects") ||
        strstr(line, "do not have '-maxrregcount'"))
      continue;
    // ptxas says this of a large image, such as one with libmathdx's tables. The user need do
    // nothing about it.
    if (strstr(line, "Disabling default position-independent-code")) continue;
    if (str_starts(line, "INFO: ")) continue; // nvJitLink 13.5 tells of its progress unasked
    bool is_aside = !tells_of_failure(line) && !strstr(line, "link error:") &&
                    (strstr(line, "info    :") || strstr(line, "warning :"));
    if (failed)
      strings_add_once(arena,
                       kernel || is_aside || read_known_error(arena, line, findings)
                           ? &findings->explained
                           : &findings->errors,
                       line);
    else if (!kernel)
      strings_add_once(arena, log_warns(line) ? &findings->warnings : &findings->remarks, line);
  }
}

void findings_add(Arena *arena, ToolFindings *findings, const ToolFindings *more) {
  static const size_t lists[] = {
      offsetof(ToolFindings, undefined),      offsetof(ToolFindings, duplicates),
      offsetof(ToolFindings, unknown_stacks), offsetof(ToolFindings, explained),
      offsetof(ToolFindings, errors),         offsetof(ToolFindings, warnings),
      offsetof(ToolFindings, remarks),        offsetof(ToolFindings, mismatched)};
  for (size_t i = 0; i < countof(lists); i++)
    vec_each(text, (const Strings *)((const char *)more + lists[i]))
      strings_add_once(arena, (Strings *)((char *)findings + lists[i]), *text);
  vec_each(fault, &more->registers) vec_push(arena, &findings->registers, *fault);
  vec_each(fault, &more->shared) vec_push(arena, &findings->shared, *fault);
  vec_each(target, &more->lacking_targets) arches_add(arena, &findings->lacking_targets, *target);
  findings->failed |= more->failed;
  findings->unknown_arch |= more->unknown_arch;
  findings->constant_overflow |= more->constant_overflow;
  findings->too_new |= more->too_new;
  findings->used_device_runtime |= more->used_device_runtime;
}

const char *findings_cause(const ToolFindings *findings) {
  const Strings *lists[] = {&findings->errors, &findings->explained};
  for (size_t i = 0; i < countof(lists); i++)
    vec_each(line, lists[i]) {
      if (tells_of_failure(*line)) return *line;
    }
  return findings->errors.count ? findings->errors.items[0] : "the tool failed without a word";
}

bool findings_pass_a_limit(const ToolFindings *findings) {
  return findings->constant_overflow || findings->registers.count || findings->shared.count;
}

bool findings_lack_instruction(const ToolFindings *findings, Arch target) {
  return arches_contain(&findings->lacking_targets, target) ||
         arches_contain(&findings->lacking_targets, (Arch){.number = target.number});
}
