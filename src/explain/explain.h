// A link's plan, for people and for tools.
#pragma once
#include "plan/account.h"

const char *explain_text(Arena *arena, const Account *account);
const char *explain_json(Context *ctx, const Account *account);
const char *explain_dot(Arena *arena, const Account *account);
// The chain that needs a symbol, given by its mangled, whole or plain name. NULL if there is none.
const char *explain_why(Arena *arena, const Account *account, const char *symbol);
