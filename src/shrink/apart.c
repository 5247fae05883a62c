// Runs the work of shrinking within bounds of memory and processors. One input may hold many large
// files, and one command may be given many inputs. So each file is handled in an isolated context,
// which is freed as soon as the file is done, and all threads draw on one budget.
#include "shrink/private.h"

// A context with an arena of its own.
typedef struct Apart {
  Arena arena;
  Context ctx;
} Apart;

static void free_apart(void *data) {
  Apart *apart = data;
  context_clean(&apart->ctx);
  arena_free(&apart->arena);
  apart->ctx = (Context){0};
}

bool run_apart(Context *ctx, bool (*work)(Context *own, void *data), void *data) {
  Apart *apart = arena_new(ctx->arena, Apart);
  apart->arena.on_exhausted = ctx->arena->on_exhausted;
  apart->ctx = (Context){&apart->arena, .on_trace = ctx->on_trace, .on_wait = ctx->on_wait,
                         .interrupt = ctx->interrupt};
  // If memory runs out, `work` does not return, and the context is then freed with `ctx`.
  context_defer(ctx, free_apart, apart);
  bool ok = work(&apart->ctx, data);
  report_copies(ctx, &apart->ctx.diagnostics);
  free_apart(apart);
  return ok;
}

// The outcome of one call that run_isolated_each makes.
typedef struct Call {
  Arena results;
  Diagnostics messages;
  bool ok, is_short_of_memory;
} Call;

typedef struct Calls {
  const Context *ctx;
  bool (*work)(Context *own, Arena *results, void *data, size_t index);
  void *data;
  Call *items;
  size_t count;
} Calls;

static void free_results(void *data) {
  const Calls *calls = data;
  for (size_t i = 0; i < calls->count; i++) arena_free(&calls->items[i].results);
}

// Makes one call, and catches the jump that an arena makes when memory runs out, since that jump
// must not leave the thread.
static void call_or_give_up(const Calls *calls, size_t index, Context *own) {
  Call *call = &calls->items[index];
  jmp_buf exhausted;
  own->arena->on_exhausted = call->results.on_exhausted = &exhausted;
  if (setjmp(exhausted)) {
    call->is_short_of_memory = true;
  } else {
    call->ok = calls->work(own, &call->results, calls->data, index);
    Context keeper = {.arena = &call->results};
    report_copies(&keeper, &own->diagnostics);
    call->messages = keeper.diagnostics;
  }
  own->arena->on_exhausted = call->results.on_exhausted = NULL;
}

static void call_apart(void *data, size_t index) {
  const Calls *calls = data;
  Apart apart = {.ctx.interrupt = calls->ctx->interrupt};
  apart.ctx.arena = &apart.arena;
  call_or_give_up(calls, index, &apart.ctx);
  while (apart.arena.holds) arena_release(&apart.arena);
  free_apart(&apart);
}

bool run_apart_each(Context *ctx, const char *what, size_t count,
                    bool (*work)(Context *own, Arena *results, void *data, size_t index),
                    void *data) {
  Calls *calls = arena_new(ctx->arena, Calls);
  *calls = (Calls){ctx, work, data, arena_array(ctx->arena, Call, count), count};
  context_defer(ctx, free_results, calls);
  bool ok = parallel_each(ctx, what, count, call_apart, calls);
  for (const Call *call = calls->items; call < calls->items + count; call++) {
    report_copies(ctx, &call->messages);
    if (call->is_short_of_memory) report(ctx, SEVERITY_ERROR, "limit-exceeded", "out of memory");
    ok = ok && call->ok && !call->is_short_of_memory;
  }
  return ok;
}
