// The trial takes the whole way of a user's link: nvcc, the compiler driver, cuweld in the linker's
// place, nvlink and the real linker.
#include "cli/doctor.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"

static const char callee[] = "__device__ int twice(int x) { return 2 * x; }\n";
static const char caller[] =
    "#include <stdio.h>\n"
    "__device__ int twice(int), answer;\n"
    "__global__ void kernel() { answer = twice(21); }\n"
    "int main() {\n"
    "  int got = 0;\n"
    "  kernel<<<1, 1>>>();\n"
    "  cudaError_t error = cudaGetLastError();\n"
    "  if (!error) error = cudaMemcpyFromSymbol(&got, answer, sizeof got);\n"
    "  if (got != 42) printf(\"the kernel gave %d: %s\\n\", got, cudaGetErrorString(error));\n"
    "  return got != 42;\n"
    "}\n";

static bool succeeds(Context *ctx, Command *command, const char *subject) {
  return commands_run(ctx, command, 1) &&
         (command_succeeded(command) || command_report_failure(ctx, command, subject));
}

const char *doctor_link(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  if (error_count(ctx)) return NULL;
  const char *first = temp_write(ctx, "caller.cu", span_of_text(caller));
  const char *second = temp_write(ctx, "callee.cu", span_of_text(callee));
  const char *program = temp_path(ctx, "trial");
  if (!first || !second || !program) return NULL;
  Command command = {0};
  strings_extend(ctx->arena, &command.env, &doctor->cli->exported);
  strings_add(ctx->arena, &command.argv, path_real(ctx->arena, "/proc/self/exe"), "--no-cache",
              "--", doctor->compiler, first, second, "-o", program);
  if (!succeeds(ctx, &command, "the trial link")) return NULL;
  if (path_is_program(program)) doctor->program = program;
  if (doctor->program) return "ok: a device call across two files";
  report(ctx, SEVERITY_ERROR, "missing-tool", "%s is no compiler: it linked nothing",
         doctor->compiler);
  return NULL;
}

const char *doctor_run(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  if (!doctor->program || !doctor->has_gpu) return NULL;
  Command command = {.argv = {&doctor->program, 1, 1}};
  return succeeds(ctx, &command, "the trial program") ? "ok: its kernel gave the right answer"
                                                      : NULL;
}
