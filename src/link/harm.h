// What one image would change of the files that it joins. nvlink keeps one of each weak symbol, and
// gives a kernel the resources of every function that its indirect calls may reach.
#pragma once
#include "link/relink.h"

typedef struct Harm {
  const char *text, *fix; // `text` is NULL if there is none, and `fix` may be
  bool is_table;          // A weak variable has other contents in each file
} Harm;

// What the link `after` changes that `before` did not. The kernels that reach one of `unanswered`
// may grow, since that call had no target.
Harm find_harm(Link *link, const Relink *before, const Relink *after, const Strings *unanswered);
// Names each weak symbol of which a file gets another file's.
void warn_of_weak_changes(Link *link, const Plan *plan);
