// Prints the account of a link in four forms: as text, as JSON, as a Graphviz graph, and as the
// answer to why one symbol is in the link.
#include "explain/explain.h"

#include "text/text.h"

enum { SCHEMA_VERSION = 1 };

PRINTF_LIKE(2) static void add_line(Buffer *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  buffer_format(out, "%s\n", str_printable(out->arena, str_vformat(out->arena, format, arguments)));
  va_end(arguments);
}

static void add_title(Buffer *out, const char *title, const char *rest) {
  buffer_format(out, "\n%s:%s\n", title, rest);
}

static const char *role_of(const Plan *plan, const Module *module) {
  if (module->origin != ORIGIN_LIBRARY) return "own";
  return sharing_copies(&plan->sharing, module) ? "copied" : "claimed";
}

static void add_module(Buffer *out, const Plan *plan, const Module *module) {
  add_line(out, "  %s: %s", module->name, module_targets_text(out->arena, module));
  vec_each(reason, &module->why) add_line(out, "    %s", *reason);
  if (module->origin != ORIGIN_LIBRARY) return;
  add_line(out, "    %s",
           !sharing_copies(&plan->sharing, module)
               ? "it registers with this link's image, so that its state exists once"
               : "its code is copied, and the library keeps its own");
}

// Returns the modules of the plan's images. A plan with no image leaves its own modules to a later
// link, and the result is then those.
static Modules all_modules(Arena *arena, const Plan *plan) {
  return plan->images.count ? plan_linked_modules(arena, plan) : plan->modules;
}

static void add_member(Buffer *out, const Image *image, size_t index) {
  const Module *module = image->modules.items[index];
  Arches lacked = {0};
  vec_each(arch, &image->arches) {
    if (!image_entry(image, index, *arch)) vec_push(out->arena, &lacked, *arch);
  }
  add_line(out, "     %s%s%s", module->name, lacked.count ? ", but not for " : "",
           arches_text(out->arena, &lacked));
}

static void add_images(Buffer *out, const char *title, const Plan *plan) {
  add_title(out, title, plan->images.count ? "" : " none");
  vec_each(image, &plan->images) {
    add_line(out, "  %zu. %s, %s: %s", (size_t)(image - plan->images.items) + 1,
             image->arches.count ? arches_text(out->arena, &image->arches) : "no architecture",
             strategy_name(image->strategy), image->reason);
    vec_each(module, &image->modules) add_member(out, image, module_at);
    vec_each(setback, &image->setbacks) add_line(out, "     %s", *setback);
    vec_each(remark, &image->remarks) add_line(out, "     %s", *remark);
    vec_each(gap, &image->gaps)
      vec_each(kernel, &gap->lost)
        add_line(out, "     not for %s: kernel %s", arch_name(out->arena, "sm_", gap->arch),
                 device_symbol_title(out->arena, *kernel));
  }
}

static Strings titles(Arena *arena, const Strings *names) {
  Strings list = {0};
  vec_each(name, names) vec_push(arena, &list, device_symbol_title(arena, *name));
  return list;
}

static void add_list(Buffer *out, const char *title, Strings lines) {
  if (lines.count) add_title(out, title, "");
  vec_each(line, &lines) add_line(out, "  %s", *line);
}

static Strings names_of(Arena *arena, const Modules *modules) {
  Strings names = {0};
  vec_each(module, modules) vec_push(arena, &names, (*module)->name);
  return names;
}

// Returns a line for each object that was built without -dc.
static Strings whole_lines(Arena *arena, const LinkAccount *account) {
  Strings lines = {0};
  vec_each(object, &account->whole)
    vec_push(arena, &lines,
             str_format(arena, "%s: %s", (*object)->name, module_targets_text(arena, *object)));
  return lines;
}

const char *explain_text(Arena *arena, const LinkAccount *account) {
  const Plan *plan = &account->plan, *optimized = account->optimized;
  Buffer out = {.arena = arena};
  Modules modules = all_modules(arena, plan);
  add_line(&out, "The link of %s", account->output);
  add_title(&out, "Modules", modules.count ? "" : " none that need a device link");
  vec_each(module, &modules) add_module(&out, plan, *module);
  add_images(&out, "Images", plan);
  add_list(&out, "Built without -dc, so in no image and closed to device calls",
           whole_lines(arena, account));
  add_list(&out, "Covered by a device link on the line", names_of(arena, &account->passed));
  add_list(&out, "Kernels left out", titles(arena, &plan->dropped));
  add_list(&out, "Left to a later link", titles(arena, &plan->missing));
  add_list(&out, "Changes to the line", account->changes);
  if (optimized) add_images(&out, "With -O", optimized);
  return paths_shorten(arena, buffer_text(&out), &account->files);
}

static json_t *json_images(Arena *arena, const Plan *plan) {
  json_t *images = json_array();
  vec_each(image, &plan->images) {
    Strings arches = str_split(arena, arches_text(arena, &image->arches), ", "),
            names = names_of(arena, &image->modules);
    json_array_append_new(
        images, json_pack("{so ss so so so so}", "architectures", json_names(&arches), "strategy",
                          strategy_name(image->strategy), "reason", json_name(image->reason),
                          "modules", json_names(&names), "setbacks", json_names(&image->setbacks),
                          "remarks", json_names(&image->remarks)));
  }
  return images;
}

static json_t *json_modules(Arena *arena, const Plan *plan) {
  json_t *array = json_array();
  Modules modules = all_modules(arena, plan);
  vec_each(each, &modules) {
    const Module *module = *each;
    Strings targets = str_split(arena, module_targets_text(arena, module), ", ");
    json_array_append_new(array,
                          json_pack("{so so ss so so}", "name", json_name(module->name), "id",
                                    json_name(module->id), "role", role_of(plan, module), "targets",
                                    json_names(&targets), "why", json_names(&module->why)));
  }
  return array;
}

static json_t *json_whole(Arena *arena, const LinkAccount *account) {
  json_t *array = json_array();
  vec_each(object, &account->whole) {
    Strings targets = str_split(arena, module_targets_text(arena, *object), ", ");
    json_array_append_new(array, json_pack("{so so}", "name", json_name((*object)->name), "targets",
                                           json_names(&targets)));
  }
  return array;
}

const char *explain_json(Context *ctx, const LinkAccount *account) {
  const Plan *plan = &account->plan, *optimized = account->optimized;
  Arena *arena = ctx->arena;
  json_t *members = json_array();
  vec_each(pull, &account->pulls)
    json_array_append_new(members,
                          json_pack("{so so so}", "name", json_name(pull->name), "symbol",
                                    json_name(pull->symbol), "needed_by", json_name(pull->user)));
  Strings passed = names_of(arena, &account->passed);
  json_t *root = json_pack(
      "{ss si so so so so so so so so so so}", "schema", "cuweld-explain", "version",
      SCHEMA_VERSION, "output", json_name(account->output), "modules", json_modules(arena, plan),
      "images", json_images(arena, plan), "optimized_images",
      optimized ? json_images(arena, optimized) : json_null(), "covered", json_names(&passed),
      "dropped_kernels", json_names(&plan->dropped), "missing_symbols", json_names(&plan->missing),
      "changes", json_names(&account->changes), "members", members, "diagnostics",
      json_diagnostics(&ctx->diagnostics));
  json_object_set_new(root, "without_dc", json_whole(arena, account));
  return str_format(arena, "%s\n", json_text(arena, root, true));
}

static const char *quoted(Arena *arena, const char *text) {
  Buffer out = {.arena = arena};
  for (const char *at = str_printable(arena, text); *at; at++)
    buffer_format(&out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
  return str_format(arena, "\"%s\"", buffer_text(&out));
}

// Adds an edge for each pair of modules of which one uses a device symbol of the other, and a
// dashed edge for each module that the host linker takes from an archive.
static void add_edges(Buffer *out, const LinkAccount *account) {
  const Plan *plan = &account->plan;
  Arena *arena = out->arena;
  Modules modules = all_modules(arena, plan);
  SymbolGraph graph = graph_build(arena, &modules);
  Map drawn = {0};
  vec_each(user, &graph.nodes) {
    vec_each(used, &(*user)->uses) {
      if (!(*used)->module || (*used)->module == (*user)->module) continue;
      const char *edge = str_format(arena, "%s -> %s", quoted(arena, (*user)->module->name),
                                    quoted(arena, (*used)->module->name));
      if (map_add(arena, &drawn, edge))
        add_line(out, "  %s [label=%s];", edge,
                 quoted(arena, device_symbol_title(arena, (*used)->name)));
    }
  }
  Strings names = names_of(arena, &modules);
  vec_each(pull, &account->pulls) {
    if (pull->user && strings_contain(&names, pull->name))
      add_line(out, "  %s -> %s [style=dashed, label=%s];", quoted(arena, pull->user),
               quoted(arena, pull->name), quoted(arena, str_demangle(arena, pull->symbol)));
  }
}

const char *explain_dot(Arena *arena, const LinkAccount *account) {
  const Plan *plan = &account->plan;
  Buffer out = {.arena = arena};
  add_line(&out, "digraph %s {", quoted(arena, account->output));
  add_line(&out, "  node [shape=box];");
  vec_each(image, &plan->images) {
    add_line(&out, "  subgraph cluster_%zu {", (size_t)(image - plan->images.items) + 1);
    add_line(&out, "    label=\"%s, %s\";", arches_text(arena, &image->arches),
             strategy_name(image->strategy));
    vec_each(module, &image->modules) add_line(&out, "    %s;", quoted(arena, (*module)->name));
    add_line(&out, "  }");
  }
  add_edges(&out, account);
  add_line(&out, "}");
  return buffer_text(&out);
}

// Whether the user's word `wanted` is the symbol's mangled name, its demangled name with or without
// parameters, or its last identifier.
static bool is_called(Arena *arena, const char *name, const char *wanted) {
  const char *title = device_symbol_title(arena, name), *rest = str_after(title, wanted);
  return str_equal(name, wanted) || (rest && (!*rest || *rest == '(')) ||
         str_equal(symbol_identifier(arena, name), wanted);
}

// Says where a device symbol is defined, which chain of uses leads to it from the nearest kernel,
// and why that kernel's module is in the link.
static void add_device_chain(Buffer *out, const SymbolGraph *graph, SymbolNode *node) {
  Arena *arena = out->arena;
  add_line(out, "%s is %s%s", symbol_text(arena, node->symbol),
           node->module ? "defined in " : "not defined in this link",
           node->module ? node->module->name : "");
  SymbolNodes start = {0};
  vec_push(arena, &start, node);
  SymbolNodes users = graph_spread(graph, &start, TO_USERS);
  const SymbolNode *origin = *vec_last(&users);
  for (size_t i = users.count; i-- > 1;)
    if (users.items[i]->symbol->kind == DEVICE_KERNEL) origin = users.items[i];
  if (origin == node)
    add_line(out, "  no device code uses it");
  else
    add_line(out, "  %s", graph_chain_text(arena, origin, TO_USERS));
  if (!origin->module) return;
  add_line(out, "  `%s` is in %s", device_symbol_title(arena, origin->name), origin->module->name);
  vec_each(reason, &origin->module->why) add_line(out, "  %s", *reason);
}

// Says which symbol an archive member was taken for, and then the same for each member that needed
// the one before.
static void add_host_chain(Buffer *out, const LinkAccount *account, const PulledMember *pull) {
  for (size_t steps = 0; pull && pull->symbol && steps < account->pulls.count; steps++) {
    add_line(out, "%s%s defines `%s`, which %s needs", steps ? "  " : "", pull->name,
             str_demangle(out->arena, pull->symbol), pull->user ? pull->user : "the line");
    const char *user = pull->user;
    pull = NULL;
    vec_each(other, &account->pulls) {
      if (!pull && str_equal(other->name, user)) pull = other;
    }
  }
}

const char *explain_why(Arena *arena, const LinkAccount *account, const char *symbol) {
  Buffer out = {.arena = arena};
  Modules modules = {0}, linked = all_modules(arena, &account->plan);
  modules_extend(arena, &modules, &linked);
  modules_extend(arena, &modules, &account->passed);
  SymbolGraph graph = graph_build(arena, &modules);
  vec_each(node, &graph.nodes) {
    if (is_called(arena, (*node)->name, symbol)) add_device_chain(&out, &graph, *node);
  }
  vec_each(pull, &account->pulls) {
    if (pull->symbol && is_called(arena, pull->symbol, symbol)) add_host_chain(&out, account, pull);
  }
  return out.size ? paths_shorten(arena, buffer_text(&out), &account->files) : NULL;
}
