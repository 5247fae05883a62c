// The trials of `cuweld doctor`: tiny programs that are compiled, linked and, if there is a GPU,
// run. They go the whole way of a user's link, through nvcc, the compiler driver, cuweld in the
// linker's place, nvlink and the real linker. They share a cache that starts empty.
#include "cli/cli.h"

#include <jansson.h>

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

// The FFT's trial transforms an impulse at index 1, whose spectrum is exp(-2 pi i k / 16).
static const char fft_table[] = "size,direction,elements_per_thread\n16,forward,4\n";
static const char fft_caller[] =
    "#include <stdio.h>\n"
    "#include \"cuweld_fft.cuh\"\n"
    "__device__ int right;\n"
    "__global__ void kernel() {\n"
    "  __shared__ __align__(16) char shared[cuweld_fft_16_f32_forward_shared_bytes_per_fft];\n"
    "  float2 data[cuweld_fft_16_f32_forward_storage_size] = {{threadIdx.x == 1 ? 1.f : 0.f}};\n"
    "  cuweld_fft_16_f32_forward(data, shared);\n"
    "  for (int i = 0; i < 4; i++) {\n"
    "    float turn = (threadIdx.x + 4 * i) / -8.f;\n"
    "    atomicAdd(&right, hypotf(data[i].x - cospif(turn), data[i].y - sinpif(turn)) < 1e-5f);\n"
    "  }\n"
    "}\n"
    "int main() {\n"
    "  int got = 0;\n"
    "  kernel<<<1, 4>>>();\n"
    "  cudaError_t error = cudaGetLastError();\n"
    "  if (!error) error = cudaMemcpyFromSymbol(&got, right, sizeof got);\n"
    "  if (got != 16) printf(\"%d of 16 results are right: %s\\n\", got, "
    "cudaGetErrorString(error));\n"
    "  return got != 16;\n"
    "}\n";

static bool succeeds(Context *ctx, Command *command, const char *subject) {
  return commands_run(ctx, command, 1) &&
         (command_succeeded(command) || command_report_failure(ctx, command, subject));
}

static bool runs(Doctor *doctor, const char *program, const char *subject) {
  return succeeds(doctor->cli->ctx, &(Command){.argv = {&program, 1, 1}}, subject);
}

// Starts a command that runs this same cuweld, with the options that the doctor was given.
static Command cuweld_command(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  Command command = {.env = options_to_environment(doctor->cli)};
  vec_push(ctx->arena, &command.env,
           str_format(ctx->arena, "CUWELD_CACHE_DIR=%s", temp_path(ctx, "cache")));
  vec_push(ctx->arena, &command.argv, path_real(ctx->arena, "/proc/self/exe"));
  return command;
}

// Adds the compiler to the command. The trial programs have their `main` in a .cu file, so a
// compiler that would link its own is told not to.
static void add_compiler(Doctor *doctor, Command *command) {
  Arena *arena = doctor->cli->ctx->arena;
  strings_add(arena, &command->argv, "--", doctor->compiler);
  if (doctor->brings_main) vec_push(arena, &command->argv, "-nofor-main");
}

static void add_trial_link(Doctor *doctor, Command *command, const char *program) {
  Context *ctx = doctor->cli->ctx;
  add_compiler(doctor, command);
  strings_add(ctx->arena, &command->argv, temp_path(ctx, "caller.cu"), temp_path(ctx, "callee.cu"),
              "-o", program);
}

// Tells whether the compiler links a `main` of its own, as Intel's Fortran compilers do. Its
// version text is asked and not its name, since a wrapper such as MPI's shows there which compiler
// it runs.
static bool brings_main(Context *ctx, const char *compiler) {
  Command ask = {0};
  strings_add(ctx->arena, &ask.argv, compiler, "--version");
  return commands_run(context_aside(ctx), &ask, 1) &&
         (span_contains(span_of_text(ask.output), "(IFX)") ||
          span_contains(span_of_text(ask.output), "(IFORT)"));
}

const char *doctor_link(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  if (error_count(ctx) || !temp_write(ctx, "caller.cu", span_of_text(caller)) ||
      !temp_write(ctx, "callee.cu", span_of_text(callee)))
    return NULL;
  const char *program = temp_path(ctx, "trial");
  doctor->brings_main = brings_main(ctx, doctor->compiler);
  Command command = cuweld_command(doctor);
  add_trial_link(doctor, &command, program);
  if (!succeeds(ctx, &command, "the trial link")) return NULL;
  if (path_is_program(program)) doctor->program = program;
  if (doctor->program) return "ok: a device call across two files";
  report(ctx, SEVERITY_ERROR, "missing-tool", "%s is no compiler: it linked nothing",
         doctor->compiler);
  return NULL;
}

const char *doctor_run(Doctor *doctor) {
  return doctor->program && doctor->has_gpu && runs(doctor, doctor->program, "the trial program")
             ? "ok: its kernel gave the right answer"
             : NULL;
}

// Checks the link's JSON diagnostics for the note that -O left the code as it was, and reports that
// as an error. The link's status does not tell, since it succeeds all the same.
static bool was_optimized(Context *ctx, const char *output) {
  Strings lines = str_split(ctx->arena, output, "\n");
  const char *setback = NULL;
  vec_each(line, &lines) {
    json_t *note = json_loads(*line, 0, NULL);
    const char *code = NULL, *message = NULL;
    if (json_unpack(note, "{ss ss}", "code", &code, "message", &message) == 0 &&
        str_equal(code, "not-optimized"))
      setback = str_copy(ctx->arena, message);
    json_decref(note);
  }
  return !setback || fail(ctx, "not-optimized", "%s", setback);
}

const char *doctor_optimize(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  if (!doctor->program) return NULL;
  const char *program = temp_path(ctx, "optimized");
  Command command = cuweld_command(doctor);
  strings_add(ctx->arena, &command.argv, "-O", "--diagnostics-format=json");
  add_trial_link(doctor, &command, program);
  if (!succeeds(ctx, &command, "the trial link with -O") || !was_optimized(ctx, command.output))
    return NULL;
  if (!doctor->has_gpu) return "ok: optimised, and not run";
  return runs(doctor, program, "the trial program of -O")
             ? "ok: optimised, and gave the right answer"
             : NULL;
}

// Runs `cuweld fft` for the trial's one FFT. Any architecture will do, since cuFFT's code suits
// every GPU, whichever one it was asked for.
static bool make_fft_database(Doctor *doctor, const char *folder) {
  Context *ctx = doctor->cli->ctx;
  const char *table = temp_write(ctx, "fft.csv", span_of_text(fft_table));
  Command command = cuweld_command(doctor);
  strings_add(ctx->arena, &command.argv, "fft", "--CUDA_ARCHITECTURES=80", folder, table);
  return table && succeeds(ctx, &command, "the trial FFT");
}

const char *doctor_fft(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  if (!doctor->program || !doctor->has_ffts) return NULL;
  const char *source = temp_write(ctx, "fft.cu", span_of_text(fft_caller));
  const char *folder = temp_path(ctx, "."), *program = temp_path(ctx, "fft");
  if (!source || !make_fft_database(doctor, folder)) return NULL;
  Strings code = path_glob(
      ctx->arena, path_join(ctx->arena, path_glob_quote(ctx->arena, folder), "cufft_generated_*"));
  Command command = cuweld_command(doctor);
  add_compiler(doctor, &command);
  strings_add(ctx->arena, &command.argv, source, "-o", program);
  strings_extend(ctx->arena, &command.argv, &code);
  if (!succeeds(ctx, &command, "the link of the trial FFT")) return NULL;
  if (!doctor->has_gpu) return "ok: linked, and not run";
  return runs(doctor, program, "the trial FFT") ? "ok: linked, and gave the right spectrum" : NULL;
}
