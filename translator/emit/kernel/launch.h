/* Prints one launch within a launcher: the choice of a variant, its shape and its arguments. */
#ifndef EMIT_KERNEL_LAUNCH_H
#define EMIT_KERNEL_LAUNCH_H

#include "emit/kernel/emitter.h"

typedef struct {
  Printer *printer;
  Arena *arena;
  const RegionPlan *plan;
  const Map *symbols;
  const char *handle, *shape, *trips, *inner_trips,
      *apart;          /* Names of the launcher's own variables. */
  Map places;          /* A traded variable -> the name of its pointer. */
  VariableList needed; /* What it computes with, or passes on. */
  Map needed_set;
  VariableList measured; /* Those whose bounds it tests, */
  Map bounds;            /* each with the name of its acc::argument. */
  int slots;             /* Scratch buffers that hold variables for the whole region. */
} Launcher;

void add_overlap_tests(const Launcher *launcher, VariablePairList pairs, StringList *tests);
void print_launch(Launcher *launcher, const Launch *launch);

#endif
