// The last edits of a link that registers device code: the old links go, and cuweld's registration
// object comes.
#pragma once
#include "link/parties.h"

// `plan` holds the images that cuweld has made, and may be empty. NULL after an error.
const Selection *add_registration(Link *link, const Selection *selection,
                                  const Settlement *settlement, const Plan *plan);
