// Runs the work of shrinking within bounds of memory and processors. One input may hold many large
// files, and one command may be given many inputs. So each file is handled in an isolated context,
// which is freed as soon as the file is done, and all threads draw on one budget.
#include "shrink/private.h"

#include <malloc.h>

// A context with an arena of its own.
typedef struct IsolatedContext {
  Arena arena;
  Context ctx;
} IsolatedContext;

static void free_isolated(void *data) {
  IsolatedContext *isolated = data;
  context_clean(&isolated->ctx);
  arena_free(&isolated->arena);
  isolated->ctx = (Context){0};
}

bool run_isolated(Context *ctx, bool (*work)(Context *own, void *data), void *data) {
  IsolatedContext *isolated = arena_new(ctx->arena, IsolatedContext);
  isolated->arena.on_exhausted = ctx->arena->on_exhausted;
  isolated->ctx = (Context){&isolated->arena, .on_trace = ctx->on_trace, .on_wait = ctx->on_wait,
                            .interrupt = ctx->interrupt};
  // If memory runs out, `work` does not return, and the context is then freed with `ctx`.
  context_defer(ctx, free_isolated, isolated);
  bool ok = work(&isolated->ctx, data);
  report_copies(ctx, &isolated->ctx.diagnostics);
  free_isolated(isolated);
  return ok;
}

// The outcome of one call that run_isolated_each makes.
typedef struct IsolatedCall {
  Arena results;
  Diagnostics messages;
  bool ok, is_short_of_memory;
} IsolatedCall;

typedef struct IsolatedCalls {
  const Context *ctx;
  bool (*work)(Context *own, Arena *results, void *data, size_t index);
  void *data;
  IsolatedCall *items;
  size_t count;
} IsolatedCalls;

static void free_results(void *data) {
  const IsolatedCalls *calls = data;
  for (size_t i = 0; i < calls->count; i++) arena_free(&calls->items[i].results);
}

// Makes one call, and catches the jump that an arena makes when memory runs out, since that jump
// must not leave the thread.
static void call_or_give_up(const IsolatedCalls *calls, size_t index, Context *own) {
  IsolatedCall *call = &calls->items[index];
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

static void call_isolated(void *data, size_t index) {
  const IsolatedCalls *calls = data;
  IsolatedContext isolated = {.ctx.interrupt = calls->ctx->interrupt};
  isolated.ctx.arena = &isolated.arena;
  call_or_give_up(calls, index, &isolated.ctx);
  while (isolated.arena.holds) arena_release(&isolated.arena);
  free_isolated(&isolated);
}

bool run_isolated_each(Context *ctx, const char *what, size_t count,
                       bool (*work)(Context *own, Arena *results, void *data, size_t index),
                       void *data) {
  IsolatedCalls *calls = arena_new(ctx->arena, IsolatedCalls);
  *calls = (IsolatedCalls){ctx, work, data, arena_array(ctx->arena, IsolatedCall, count), count};
  context_defer(ctx, free_results, calls);
  bool ok = parallel_each(ctx, what, count, call_isolated, calls);
  for (const IsolatedCall *call = calls->items; call < calls->items + count; call++) {
    report_copies(ctx, &call->messages);
    if (call->is_short_of_memory) report(ctx, SEVERITY_ERROR, "limit-exceeded", "out of memory");
    ok = ok && call->ok && !call->is_short_of_memory;
  }
  return ok;
}

enum { LEAST_LIMIT = 64 << 20, MOST_LIMIT = 1 << 30, SIZE_TO_RETURN_AT_ONCE = 256 << 10 };

// Half as much again as the input's size is allowed, but at least 64 MiB and at most 1 GiB.
ResourceBudget *budget_for(Arena *arena, uint64_t input_size) {
  // Large blocks go back to the system when they are freed. Otherwise malloc would keep each
  // thread's freed blocks for that thread alone.
  mallopt(M_MMAP_THRESHOLD, SIZE_TO_RETURN_AT_ONCE);
  uint64_t limit = input_size + input_size / 2;
  if (limit > MOST_LIMIT) limit = MOST_LIMIT;
  ResourceBudget *budget = arena_new(arena, ResourceBudget);
  *budget = (ResourceBudget){limit > LEAST_LIMIT ? limit : LEAST_LIMIT,
                             .lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER};
  Jobs jobs = jobs_open(arena);
  sem_init(&budget->processors, false, (unsigned)jobs.limit);
  jobs_close(&jobs);
  return budget;
}

void budget_take(ResourceBudget *budget, uint64_t size) {
  while (sem_wait(&budget->processors) != 0) continue; // A signal interrupted the wait
  pthread_mutex_lock(&budget->lock);
  while (budget->used && budget->used + size > budget->limit)
    pthread_cond_wait(&budget->freed, &budget->lock);
  budget->used += size;
  pthread_mutex_unlock(&budget->lock);
}

void budget_return(ResourceBudget *budget, uint64_t size) {
  pthread_mutex_lock(&budget->lock);
  budget->used -= size;
  pthread_cond_broadcast(&budget->freed);
  pthread_mutex_unlock(&budget->lock);
  sem_post(&budget->processors);
}
