// Tables whose values never change. PTX does not say which variables are `const`, so a table is
// one that the host's compiler has shown to be so, or one that the host cannot name and that the
// device only loads from.
#pragma once
#include "optimize/calls.h"

// Gives `contents` to each table of `order` that has none yet.
void find_tables(const Program *program, Arena *arena, const PtxSymbols *order);
// Whether the host has no way to name a variable.
bool table_is_hidden(const char *name);
// Adds to `written` the name of each hidden variable that a function, or a variable's initial
// value, may do more with than load from.
void note_written_variables(Arena *arena, const PtxSymbol *user, Map *written);
// Makes a move of each load whose place in a table is known. True if there was one.
bool fold_loads(Work *work);
