// ptxas --extensible-whole-program gives kernels the code that they would have without -dc, in a
// cubin that nvlink still takes. nvlink fills in the addresses of global variables, but no others:
// ptxas lays out shared and constant data as if the part were the whole program. To seal a part is
// to make that harmless. It gets its own copy of each shared variable, which exists once for each
// block anyway. Each __constant__ variable gives way to its offset in the linked image's bank, and
// bank.h checks those offsets after the link.
#pragma once
#include "optimize/program.h"
#include "whole/part.h"

// Whether the kernels run no code but the unit's own and the driver's, and in a known order.
bool can_seal(const Optimized *optimized);
void seal(Ptx *ptx, const Part *part, PtxUnit *unit);
