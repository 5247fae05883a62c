// Tables are variables whose values never change. Only a view of the whole program shows which
// those are, so the optimiser takes them from its surroundings and never decides it itself.
#pragma once
#include "optimize/calls.h"

// Gives `contents` to each table of `order` that has none yet.
void find_tables(const Program *program, Arena *arena, const PtxSymbols *order);
// Makes a move of each load whose place in a table is known. True if there was one.
bool fold_loads(Work *work);
