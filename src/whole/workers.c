// Runs work on several threads, and gives each call arenas of its own.
#include "whole/private.h"

typedef struct Task {
  Worker *work;
  void *item;
  Arena lasting, scratch;
  bool is_exhausted;
} Task;

static void free_lasting(void *task) { arena_free(&((Task *)task)->lasting); }

static void run_task(void *tasks, size_t index) {
  Task *task = (Task *)tasks + index;
  jmp_buf exhausted;
  task->lasting.on_exhausted = task->scratch.on_exhausted = &exhausted;
  if (setjmp(exhausted))
    task->is_exhausted = true;
  else
    task->work(task->item, &task->lasting, &task->scratch);
  task->lasting.on_exhausted = NULL;
  arena_free(&task->scratch);
}

bool work_on_each(Context *ctx, const char *what, Worker *work, void *const *items, size_t count) {
  Task *tasks = arena_array(ctx->arena, Task, count);
  for (size_t i = 0; i < count; i++) {
    tasks[i] = (Task){work, .item = items[i]};
    context_defer(ctx, free_lasting, &tasks[i]);
  }
  bool is_done = !count || parallel_each(ctx, what, count, run_task, tasks);
  // Only the job's own thread may jump to its handler for a lack of memory. So if a task ran out,
  // this thread asks for more than there can be.
  for (size_t i = 0; i < count; i++)
    if (tasks[i].is_exhausted) arena_alloc(ctx->arena, SIZE_MAX, 1);
  return is_done;
}
