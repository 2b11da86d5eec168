/* Nests whose iterations each get a team of threads for their inner loops. */
#ifndef SCHEDULE_KERNELS_ROWS_H
#define SCHEDULE_KERNELS_ROWS_H

#include "plan/context.h"

/* Such a kernel, or null if a thread for each iteration is better. */
Kernel *choose_teams(const Context *context, const Nest *nest);
/* Where that is null: one that is better for few iterations, or null. */
Kernel *teams_for_few(const Context *context, const Nest *nest);
/* Adds a variant of it for few iterations with long inner loops, which are split over blocks. */
void add_split_variant(const Context *context, const Kernel *teams, VariantList *variants);
/* For teams that update a short run of an array many times over. */
void add_record_variant(const Context *context, const Kernel *teams, VariantList *variants);
/* For teams with private arrays, whose inner loops all have constant bounds. */
void add_fixed_variant(const Context *context, const Kernel *teams, VariantList *variants);

#endif
