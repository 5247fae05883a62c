// Finds a kernel or variable of the linked cubin by a name that the caller knows, and lists what
// there is when that fails.
#include "jit/private.h"

#include <string.h>

enum { LISTED_NAMES = 20 };

static const char *without_spaces(Arena *arena, const char *text) {
  Strings words = str_split(arena, text, " ");
  return strings_join(arena, &words, "");
}

// Removes the parameter list from a demangled name: "ns::scale<float>(float*)" becomes
// "ns::scale<float>".
static const char *without_parameters(Arena *arena, const char *title) {
  size_t end = strlen(title);
  for (int depth = 0; end && (depth || title[end - 1] == ')');) {
    end--;
    depth += (title[end] == ')') - (title[end] == '(');
    if (!depth) break;
  }
  return str_of_span(arena, span_of(title, end));
}

bool symbol_answers_to(Arena *arena, const DeviceSymbol *symbol, const char *name) {
  if (str_equal(symbol->name, name)) return true;
  const char *title = device_symbol_title(arena, symbol->name);
  if (str_starts(title, "void ")) title += strlen("void ");
  name = without_spaces(arena, name);
  return str_equal(name, without_spaces(arena, title)) ||
         str_equal(name, without_spaces(arena, without_parameters(arena, title)));
}

const char *link_lowered_expression(const cuweld_link *link, const char *expression) {
  size_t at = 0;
  vec_each(source, &link->sources) {
    vec_each(known, &(*source)->expressions) {
      if (str_equal(*known, expression)) return link->output.lowered.items[at];
      at++;
    }
  }
  return NULL;
}

static const Cubin *link_cubin(cuweld_link *link) {
  if (link->cubin) return link->cubin;
  Cubin *cubin = arena_new(link->ctx->arena, Cubin);
  if (cubin_read(link->ctx, "the linked cubin", link->output.code, cubin)) link->cubin = cubin;
  return link->cubin;
}

static bool is_visible(const DeviceSymbol *symbol) {
  return symbol->defined && symbol->kind != DEVICE_FUNCTION;
}

// Returns the kernels and variables that answer to `name`. An exact lowered name wins over all
// others.
static DeviceSymbols matches(Arena *arena, const Cubin *cubin, const char *name) {
  DeviceSymbols found = {0};
  vec_each(symbol, &cubin->symbols) {
    if (!is_visible(*symbol) || !str_equal((*symbol)->name, name)) continue;
    vec_push(arena, &found, *symbol);
    return found;
  }
  vec_each(symbol, &cubin->symbols) {
    if (is_visible(*symbol) && symbol_answers_to(arena, *symbol, name))
      vec_push(arena, &found, *symbol);
  }
  return found;
}

static void list_symbols(Context *ctx, Diagnostic *error, const DeviceSymbols *symbols, bool all) {
  vec_each(symbol, symbols) {
    bool kernel = (*symbol)->kind == DEVICE_KERNEL;
    if ((all || kernel) && error->details.count < LISTED_NAMES)
      report_detail(ctx, error, "it has %s `%s`", kernel ? "kernel" : "variable",
                    device_symbol_title(ctx->arena, (*symbol)->name));
  }
}

static void report_lookup(cuweld_link *link, const char *name, const DeviceSymbols *found) {
  Context *ctx = link->ctx;
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "unknown-name", "the link has %s kernel or variable named `%s`",
             found->count ? "more than one" : "no", name);
  list_symbols(ctx, error, found->count ? found : &link->cubin->symbols, found->count);
  if (found->count)
    report_fix(ctx, error, "give its parameters too");
  else if (strchr(name, '<'))
    report_fix(ctx, error, "instantiate a template with cuweld_link_add_name");
  else
    vec_each(input, &link->inputs) {
      if (input->optional)
        report_fix(ctx, error, "take it from an archive with cuweld_link_require");
    }
}

const DeviceSymbol *link_find_symbol(cuweld_link *link, const char *name) {
  Arena *arena = link->ctx->arena;
  const DeviceSymbol *known = map_get(&link->symbols, name);
  if (known || !link_cubin(link)) return known;
  const char *lowered = link_lowered_expression(link, name);
  DeviceSymbols found = matches(arena, link->cubin, lowered ? lowered : name);
  if (found.count != 1) {
    report_lookup(link, name, &found);
    return NULL;
  }
  map_put(arena, &link->symbols, str_copy(arena, name), found.items[0]);
  return found.items[0];
}
