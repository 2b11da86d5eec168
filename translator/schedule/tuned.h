/* Chooses the specially tuned form that suits a nest, if one does. */
#ifndef SCHEDULE_TUNED_H
#define SCHEDULE_TUNED_H

#include "schedule/context.h"

/* Each takes the nest's flat kernel, and is true if it adds variants. Those take the large cases,
 * so that the plain kernel after them needs no tuning. The respelling may be null. */
bool add_tuned_form(const Context *context, Launch *launch, const Kernel *flat,
                    const Version *version);
/* Only the forms that stage loads in shared memory, which gain several times over. */
bool add_staging_form(const Context *context, Launch *launch, const Kernel *flat);

#endif
