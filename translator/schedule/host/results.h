/* The reductions that can stay on the device until a batch ends. */
#ifndef SCHEDULE_HOST_RESULTS_H
#define SCHEDULE_HOST_RESULTS_H

#include "resolve/program.h"

/* Adds to `unread` the captures of the variables that the statements use only to reduce into, more
 * than once and not in a `grouped` region. Returns whether there are any. */
bool find_unread_results(const Program *program, StmtList statements, const Map *grouped,
                         Map *unread);

#endif
