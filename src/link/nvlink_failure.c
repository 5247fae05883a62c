#include "link/nvlink_failure.h"

#include "device/log.h"
#include "format/module.h"

const char *nvlink_failure_text(Arena *arena, const char *log) {
  Findings found = {0};
  log_read(arena, log, false, &found);
  if (found.undefined.count)
    return str_format(arena, "finds no definition of `%s`",
                      device_symbol_title(arena, found.undefined.items[0]));
  if (found.duplicates.count)
    return str_format(arena, "takes two definitions of `%s`",
                      device_symbol_title(arena, found.duplicates.items[0]));
  if (findings_pass_a_limit(&found)) return "passes a limit of the GPU";
  return "fails; cuweld -v shows how";
}
