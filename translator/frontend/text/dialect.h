/* The flags, pragmas and attributes that change what C means. */
#ifndef FRONTEND_TEXT_DIALECT_H
#define FRONTEND_TEXT_DIALECT_H

#include "ir/stmt.h"

void read_dialect(Unit *unit);

#endif
