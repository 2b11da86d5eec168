/* No device: every region runs its host version, and data clauses do nothing. */
#include "core/devices/backend.h"

const Backend backend = {.name = "multicore"};
