// Switches off the optimiser's safety rules that PTX_WITHOUT names, in the tool `ptx-switchable`.
// Each name is compiled into that tool behind the words "safety rule", by which rules.py finds
// them.
#include "optimize/private.h"

#include <stdlib.h>

bool rule_is_on(const char *marked_name) {
  const char *names = getenv("PTX_WITHOUT");
  return !names || !str_listed(str_after(marked_name, "safety rule "), names);
}
