/* The memory that one run of a loop goes through, each element counted once for reading and once
 * for writing. It is an estimate, for the reports. */
#ifndef ANALYSIS_FOOTPRINTS_STREAMS_H
#define ANALYSIS_FOOTPRINTS_STREAMS_H

#include "analysis/analysis.h"

/* So many bytes for each combination of trips of these loops, none of which has constant bounds. */
typedef struct {
  double bytes;
  StmtList loops;
} Stream;

typedef LIST(Stream) StreamList;

/* Elements that are reached through a loaded index are left out. There are no streams where the
 * data decides how much is touched. */
StreamList streams_of(Analysis *analysis, const Stmt *loop);
/* Of the loads that go densely through an array with all these loops, the one that is furthest
 * ahead in each stream. */
AccessList leading_loads(Analysis *analysis, StmtList loops, AccessList loads);

#endif
