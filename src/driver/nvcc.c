// Classifies the words on a line of nvcc's: which are sources, which are meant for GCC, and which
// cuweld understands well enough to make the line's device link. It also reads the line of `cuweld
// dlink`, which takes the same words.
#include "driver/private.h"

bool nvcc_is_source(const NvccArguments *arguments, const NvccArgument *argument) {
  if (argument->name || is_device_code_file(argument->value)) return false;
  return nvcc_find(arguments, "-x") ||
         !str_listed(suffix_of(argument->value), ".o .obj .a .lib .so .res");
}

bool nvcc_is_for_gcc(const NvccArgument *argument) {
  return !argument->option &&
         nvcc_is(argument, "-pthread -static* -rdynamic -pie -no-pie -s -Wl,* -Wall -Wextra -fPIC "
                           "-fopenmp -flto* -fuse-ld=* -fsanitize=*");
}

// An option that is not in cuweld's table counts as one for the host's tools only if nvcc would
// forward it to them: the line must ask for forwarding, and this nvcc must not know the option.
bool nvcc_is_understood(Context *ctx, const LinkOptions *options, const char *nvcc,
                        const NvccArguments *arguments, const NvccArgument *argument) {
  if (argument->option) return !argument->fault && argument->option->role != NVCC_WHOLE;
  if (!argument->name) return true;
  if (!nvcc_forwards_unknown(arguments)) return false;
  if (!nvcc || nvcc_is_for_gcc(argument)) return true;
  Driver driver = {ctx, .cache = cache_open(ctx, !options->no_cache, NULL), .nvcc = nvcc};
  return !nvcc_lists_option(&driver, argument->name);
}

// Reports an option that `cuweld dlink` cannot take, and returns false.
static bool refuse(Context *ctx, const NvccArgument *argument) {
  if (argument->fault) return fail(ctx, "usage", "%s", argument->fault);
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "usage",
                    argument->option ? "%s does not apply to cuweld dlink" : "unknown option %s",
                    argument->words.items[0]),
             "`cuweld nvcc -dlink` hands such a line to nvcc");
  return false;
}

bool read_dlink_line(Context *ctx, const LinkOptions *options, NvccArguments arguments,
                     DeviceStep *step) {
  *step = (DeviceStep){.options = *options};
  const Toolkit *toolkit =
      nvcc_forwards_unknown(&arguments) ? toolkit_try(ctx, options->cuda_home, "nvcc", 0) : NULL;
  const char *nvcc = toolkit ? toolkit_tool(ctx->arena, toolkit, "nvcc") : NULL;
  vec_each(argument, &arguments) {
    if (nvcc_is(argument, "-c -dc -dw") ||
        !(nvcc_is_for_gcc(argument) ||
          nvcc_is_understood(ctx, options, nvcc, &arguments, argument)))
      return refuse(ctx, argument);
    nvcc_add_input(ctx->arena, argument, &step->inputs);
  }
  if (!nvcc_link_options(ctx, &arguments, &step->options)) return false;
  nvcc_step_output(ctx->arena, &arguments, step);
  return step->options.product != PRODUCT_PTX || options_optimize(options) || step->options.lto ||
         fail(ctx, "usage", "-ptx needs -O, or -dlto");
}
