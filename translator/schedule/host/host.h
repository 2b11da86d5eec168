/* Plans the host's side of a program, once its regions have their plans. */
#ifndef SCHEDULE_HOST_HOST_H
#define SCHEDULE_HOST_HOST_H

#include "plan/host.h"

HostPlan schedule_host(const Program *program);
void dump_host_plan(const Program *program, const HostPlan *plan, FILE *stream);

/* Its parts. The second remarks on every loop that it considers. */
Batches plan_batches(const Program *program);
MulticorePlan plan_multicore(const Program *program);

#endif
