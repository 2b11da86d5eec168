/* What becomes of the nests that fill temporaries, once their consumers need them no more. */
#ifndef SCHEDULE_REGIONS_FILLINGS_H
#define SCHEDULE_REGIONS_FILLINGS_H

#include "plan/context.h"

/* Gives `fused`, which was planned in `inside`, its filling. False if it can have none. */
bool plan_filling(const Context *context, const Context *inside, LaunchList producers,
                  Launch *fused, Dependence *needs);
/* Whether no code but these loops can read what a launch writes. */
bool fills_only_for(const Context *context, const Launch *producer, StmtList loops);
/* When all launches are final. A filling stays dead only if nothing else reads its temporaries. */
void finish_fillings(const Context *context, LaunchList launches);

#endif
