/* What the runtime is told of a region, beyond its captures, so that it never leaves its data. */
#ifndef RESOLVE_DATA_USE_H
#define RESOLVE_DATA_USE_H

#include "analysis/reach/coverage.h"
#include "resolve/program.h"

typedef struct {
  Coverage coverage;
  const Capture *kept_with; /* The region follows both pointers, and orders or subtracts them. */
  bool is_subtracted;
} CaptureUse;

typedef struct {
  CaptureUse *uses; /* By argument. */
  LinkList links;
} DataUse;

/* Also gives arrays their reaches. */
DataUse resolve_data_use(const Program *program, const Region *region);

#endif
