/* The `capture` modifier where regions run on the host. They address the program's own memory, so
 * for the length of a region that changes places with its captured copy. */
#ifndef CORE_DATA_CAPTURED_H
#define CORE_DATA_CAPTURED_H

#include "core/support/public.h"
#include <stdbool.h>

/* Whether the two below would have anything to do. */
bool meets_captured(const acc2gpu_directive *directive);

/* At the start and end of a data or compute construct. */
void capture_clauses(acc2gpu_directive *directive);
void release_captured(acc2gpu_directive *directive);

/* At the start and end of a region. */
void show_captured(void);
void hide_captured(void);

/* For `update`, and for `always` on a directive of its own. */
void update_captured(const acc2gpu_directive *directive, unsigned to_copy, unsigned to_host);

#endif
