// What a user may have meant by an undefined device symbol, among the host symbols on the line.
#pragma once
#include "link/taken.h"
#include "plan/undefined.h"

void find_namesakes(const Selection *selection, const Strings *names, NearMisses *around);
