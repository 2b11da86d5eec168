/* A kernel's parameters, and what can be promised about them. */
#ifndef SCHEDULE_KERNELS_PARAMETERS_H
#define SCHEDULE_KERNELS_PARAMETERS_H

#include "plan/context.h"

void list_parameters(const Context *context, Kernel *kernel);
Parameter *find_parameter(const Kernel *kernel, const Variable *variable);

/* The pairs that must not overlap for each of the kernel's pointers to be the only way to what it
 * reaches. False if no run-time check can show that. */
bool find_overlaps(const Context *context, const Kernel *kernel, VariablePairList *pairs);
/* False if it may reach data that no bounds show, or has memory of the launcher's against the rule.
 */
bool add_memory(const Context *context, const Kernel *kernel, bool may_have_own, Memory *memory);
void restrict_pointers(const Context *context, Kernel *kernel, Restriction restriction);
/* Neighbouring members move in one access if their struct is known to be aligned. False if the
 * kernel has no pointer that gains from that. */
bool align_struct_pointers(Kernel *kernel);

#endif
