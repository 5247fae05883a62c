// Long options take one dash or two, and a value after '=' or as the next word. One-letter options
// take it joined or as the next word. An option that is not in the table is taken to have no value.
#include "host/line.h"

#include "format/words.h"

#include <string.h>

typedef enum Action {
  IGNORE,
  SET_LINE, // A bool of LinkLine
  CLEAR_LINE,
  SET_STATE, // A bool of InputState
  CLEAR_STATE,
  PUSH_STATE,
  POP_STATE,
  START_GROUP,
  END_GROUP,
  // From here on they take a value.
  SKIP_VALUE,
  SET_LINE_SKIP_VALUE,
  TEXT, // A string of LinkLine
  LIST, // A Strings of LinkLine
  LIBRARY,
  SCRIPT,
  DEFSYM,
  FORMAT,
  KEYWORD,
  UNRESOLVED,
} Action;

typedef struct LinkerOption {
  const char *names; // Each between spaces
  Action action;
  size_t field;
} LinkerOption;

#define LINE(field) offsetof(LinkLine, field)
#define STATE(field) offsetof(InputState, field)

static const LinkerOption options[] = {
    {" l library ", LIBRARY, 0},
    {" L library-path ", LIST, LINE(folders)},
    {" o output ", TEXT, LINE(output)},
    {" T script dT default-script ", SCRIPT, 0},
    {" u undefined require-defined ", LIST, LINE(undefined)},
    {" e entry ", TEXT, LINE(entry)},
    {" h soname ", TEXT, LINE(soname)},
    {" R rpath ", LIST, LINE(rpaths)},
    {" rpath-link ", LIST, LINE(rpath_links)},
    {" dependency-file ", TEXT, LINE(dependency_file)},
    {" sysroot ", TEXT, LINE(sysroot)},
    {" wrap ", LIST, LINE(wrapped)},
    {" defsym ", DEFSYM, 0},
    {" b format ", FORMAT, 0},
    {" z ", KEYWORD, 0},
    {" unresolved-symbols ", UNRESOLVED, 0},
    {" shared Bshareable ", SET_LINE, LINE(shared)},
    {" pie pic-executable no-pie ", CLEAR_LINE, LINE(shared)},
    {" r i Ur relocatable ", SET_LINE, LINE(relocatable)},
    {" no-undefined ", SET_LINE, LINE(no_undefined)},
    {" nostdlib ", SET_LINE, LINE(no_default_folders)},
    {" E export-dynamic ", SET_LINE, LINE(exports_all)},
    {" Bsymbolic ", SET_LINE, LINE(may_bind_local)},
    {" version-script dynamic-list exclude-libs ", SET_LINE_SKIP_VALUE, LINE(may_bind_local)},
    {" version help target-help ", SET_LINE, LINE(answers_only)},
    {" whole-archive ", SET_STATE, STATE(whole_archive)},
    {" no-whole-archive ", CLEAR_STATE, STATE(whole_archive)},
    {" as-needed ", SET_STATE, STATE(as_needed)},
    {" no-as-needed ", CLEAR_STATE, STATE(as_needed)},
    {" Bstatic static dn non_shared ", SET_STATE, STATE(only_static)},
    {" Bdynamic dy call_shared ", CLEAR_STATE, STATE(only_static)},
    {" start-lib ", SET_STATE, STATE(lazy)},
    {" end-lib ", CLEAR_STATE, STATE(lazy)},
    {" push-state ", PUSH_STATE, 0},
    {" pop-state ", POP_STATE, 0},
    {" ( start-group ", START_GROUP, 0},
    {" ) end-group ", END_GROUP, 0},
    {" a A c f F G I m O P y Y Map Tbss Tdata Ttext Ttext-segment Trodata-segment Tldata-segment"
     " architecture assert audit auxiliary call-graph-ordering-file chroot compress-debug-sections"
     " depaudit dynamic-linker error-handling-script error-limit"
     " export-dynamic-symbol export-dynamic-symbol-list filler filter fini gpsize hash-size"
     " hash-style icf ignore-unresolved-symbol image-base init just-symbols keep-unique"
     " max-cache-size mllvm mri-script oformat orphan-handling out-implib plugin plugin-opt"
     " print-symbol-counts reproduce retain-symbols-file rosegment-gap rsp-quoting"
     " section-ordering-file section-start sort-section spare-dynamic-tags stub-group-size"
     " symbol-ordering-file task-link thread-count trace-symbol undefined-glob"
     " version-exports-section warn-backrefs-exclude ",
     SKIP_VALUE, 0},
    // With one dash these would read as a one-letter option and its value.
    {" allow-multiple-definition allow-shlib-undefined build-id eh-frame-hdr emit-relocs"
     " enable-new-dtags error-unresolved-symbols lto-O0 lto-O1 lto-O2 lto-O3 unique ",
     IGNORE, 0},
};

typedef struct Parser {
  Arena *arena;
  LinkLine *line;
  InputState state;
  VEC(InputState) saved;
  size_t at, groups;
} Parser;

static const LinkerOption *find_option(const char *name, size_t length) {
  char spaced[48] = " ";
  if (!length || length + 3 > sizeof spaced || memchr(name, ' ', length)) return NULL;
  memcpy(spaced + 1, name, length);
  spaced[length + 1] = ' ';
  for (size_t i = 0; i < countof(options); i++)
    if (strstr(options[i].names, spaced)) return &options[i];
  return NULL;
}

// `value` stays NULL unless the word holds it.
static const LinkerOption *match_option(const char *word, const char **value) {
  bool two_dashes = word[1] == '-';
  const char *name = word + 1 + two_dashes;
  size_t length = strcspn(name, "=");
  // A long option that starts with 'o' needs two dashes, and -L=/lib keeps its '='.
  bool may_be_long = length > 1 && (two_dashes || name[0] != 'o');
  const LinkerOption *option = may_be_long ? find_option(name, length) : NULL;
  if (option) {
    *value = name[length] ? name + length + 1 : NULL;
    return option;
  }
  option = two_dashes ? NULL : find_option(name, 1);
  if (!option || (name[1] && option->action < SKIP_VALUE)) return NULL;
  *value = name[1] ? name + 1 : NULL;
  return option;
}

static void add_item(Parser *parser, ItemKind kind, const char *text, size_t word) {
  vec_push(parser->arena, &parser->line->items,
           (LineItem){kind, text, parser->state, word, parser->at + 1 - word, parser->groups > 0});
}

static void apply_switch(Parser *parser, const LinkerOption *option) {
  Action action = option->action;
  if (action == SET_LINE || action == CLEAR_LINE || action == SET_LINE_SKIP_VALUE) {
    *(bool *)((char *)parser->line + option->field) = action != CLEAR_LINE;
  } else if (action == SET_STATE || action == CLEAR_STATE) {
    *(bool *)((char *)&parser->state + option->field) = action == SET_STATE;
  } else if (action == PUSH_STATE) {
    vec_push(parser->arena, &parser->saved, parser->state);
  } else if (action == POP_STATE && parser->saved.count) {
    parser->state = parser->saved.items[--parser->saved.count];
  } else if (action == START_GROUP) {
    add_item(parser, ITEM_GROUP_START, NULL, parser->at);
    parser->groups++;
  } else if (action == END_GROUP && parser->groups) {
    parser->groups--;
    add_item(parser, ITEM_GROUP_END, NULL, parser->at);
  }
}

static void add_defsym(Parser *parser, const char *assignment) {
  Strings parts = str_split(parser->arena, assignment, "=+-*/() ");
  if (parts.count) vec_push(parser->arena, &parser->line->defined, parts.items[0]);
  for (size_t i = 1; i < parts.count; i++)
    if ((unsigned)(parts.items[i][0] - '0') > 9)
      vec_push(parser->arena, &parser->line->undefined, parts.items[i]);
}

static void apply_value(Parser *parser, const LinkerOption *option, const char *value,
                        size_t word) {
  LinkLine *line = parser->line;
  void *field = (char *)line + option->field;
  if (option->action == TEXT) *(const char **)field = value;
  if (option->action == LIST) vec_push(parser->arena, (Strings *)field, value);
  if (option->action == LIBRARY) add_item(parser, ITEM_LIBRARY, value, word);
  if (option->action == SCRIPT) add_item(parser, ITEM_SCRIPT, value, word);
  if (option->action == DEFSYM) add_defsym(parser, value);
  if (option->action == FORMAT) parser->state.binary = str_equal(value, "binary");
  if (option->action == KEYWORD && (str_equal(value, "defs") || str_equal(value, "undefs")))
    line->no_undefined = str_equal(value, "defs");
  if (option->action == UNRESOLVED)
    line->no_undefined =
        str_equal(value, "report-all") || str_equal(value, "ignore-in-shared-libs");
}

static void parse_word(Parser *parser) {
  const Strings *words = &parser->line->words;
  size_t first = parser->at;
  const char *word = words->items[first], *value = NULL;
  if (word[0] != '-' || !word[1]) {
    add_item(parser, ITEM_FILE, word, first);
    return;
  }
  const LinkerOption *option = match_option(word, &value);
  if (!option) return;
  apply_switch(parser, option);
  if (option->action < SKIP_VALUE) return;
  if (!value && first + 1 < words->count) value = words->items[++parser->at];
  if (value) apply_value(parser, option, value, first);
}

const char *line_rooted(Arena *arena, const LinkLine *line, const char *path) {
  const char *rest = path[0] == '=' ? path + 1 : str_after(path, "$SYSROOT");
  return rest ? str_format(arena, "%s%s", line->sysroot, rest) : path;
}

bool line_parse(Context *ctx, Flavor flavor, const Strings *arguments, LinkLine *line) {
  *line = (LinkLine){.flavor = flavor, .output = "a.out", .sysroot = ""};
  if (!words_expand(ctx, arguments, &line->words)) return false;
  Parser parser = {.arena = ctx->arena, .line = line};
  for (; parser.at < line->words.count; parser.at++) parse_word(&parser);
  if (str_equal(line->sysroot, "/")) line->sysroot = "";
  vec_each(folder, &line->folders) *folder = line_rooted(ctx->arena, line, *folder);
  return true;
}
