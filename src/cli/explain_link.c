// The side of `cuweld explain` that runs inside each link. It reads the request that explain.c has
// put into the environment, and leaves the answer as a file in that request's folder.
#include "cli/cli.h"

#include "explain/explain.h"

#include <stdlib.h>
#include <unistd.h>

bool is_explaining(void) { return env_value(REQUEST_VARIABLE); }

// Adds the objects that were compiled without -dc to the account. They need no device link, so no
// plan knows of them.
static void add_whole_objects(Arena *arena, const Selection *selection, LinkAccount *account) {
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (object->kind != FILE_OBJECT || !object->device.images.count ||
        object->device.linked_ids.count)
      continue;
    Module *whole = arena_new(arena, Module);
    whole->name = object->name;
    Map seen = {0};
    vec_each(image, &object->device.images) {
      vec_each(entry, &image->entries) {
        if (map_add(arena, &seen, fatbin_entry_name(arena, entry)))
          vec_push(arena, &whole->fatbin.entries, *entry);
      }
    }
    vec_push(arena, &account->whole, whole);
  }
}

// Returns the text that the request asks for, or NULL after an error.
static const char *answer(Link *link, const LinkOutcome *outcome, const Strings *request,
                          const Strings *linker_line) {
  Context *ctx = link->ctx;
  const char *form = request->items[REQUEST_FORM], *symbol = request->items[REQUEST_SYMBOL];
  LinkAccount account =
      link_account(link, outcome, !error_count(ctx) && str_listed(form, "json text"));
  add_whole_objects(ctx->arena, outcome->selection, &account);
  vec_each(input, &outcome->selection->inputs.list) {
    if ((*input)->file) vec_push(ctx->arena, &account.files, (*input)->file->path);
  }
  if (str_equal(form, "dot")) return explain_dot(ctx->arena, &account);
  if (str_equal(form, "commands")) {
    Strings driver = {request->items + REQUEST_COMMAND, request->count - REQUEST_COMMAND, 0};
    return error_count(ctx)
               ? NULL
               : plain_commands(link, outcome, driver.count ? &driver : linker_line, driver.count);
  }
  if (str_equal(form, "why")) {
    const char *chain = explain_why(ctx->arena, &account, symbol);
    if (!chain)
      report(ctx, SEVERITY_ERROR, "unknown-symbol",
             "the link of %s has no device symbol `%s`, and takes no archive member for it",
             account.output, symbol);
    return chain;
  }
  return str_equal(form, "json") ? explain_json(ctx, &account) : explain_text(ctx->arena, &account);
}

int explain_link(Cli *cli, Link *link, const LinkOutcome *outcome, const Strings *linker_line) {
  Context *ctx = cli->ctx;
  Strings request = words_split(ctx->arena, span_of_text(getenv(REQUEST_VARIABLE)));
  if (request.count < REQUEST_COMMAND) return EXIT_FAILURE;
  const char *text = outcome->selection ? answer(link, outcome, &request, linker_line) : NULL;
  const char *path = str_format(ctx->arena, "%s/%.0f-%d.%s", request.items[REQUEST_FOLDER],
                                clock_ms(), getpid(), outcome->ok && text ? "plan" : "failed");
  return file_write(ctx, path, span_of_text(text ? text : "")) ? EXIT_SUCCESS : EXIT_FAILURE;
}
