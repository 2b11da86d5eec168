/* A struct of which clauses have mapped only a part, as copy(s.a[0:n]) and copyin(p->dt) do. The
 * device's lock is held. */
#ifndef CORE_DATA_MEMBERS_H
#define CORE_DATA_MEMBERS_H

#include "core/data/data.h"

typedef struct Members {
  Range *used; /* The host bytes of those that the region uses. */
  int count;   /* Zero unless the argument is such a struct. */
  Clauses gaps;
} Members;

/* Maps, for the region, the members that it uses and that are absent. `reach` is the argument's. */
Members enter_members(Queue *queue, const acc2gpu_argument *argument, Range reach);
/* Maps the absent bytes of `range` likewise, whatever they hold. */
void enter_absent_bytes(Queue *queue, const acc2gpu_argument *argument, Members *members,
                        Range range);
void exit_members(Queue *queue, const Members *members);

bool holds_member(const Members *members, const Mapping *mapping);

#endif
