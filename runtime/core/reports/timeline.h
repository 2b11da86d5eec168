/* The timeline file, in Chrome's trace format. It is written as work completes, so that a long run
 * costs no memory. Times are in seconds from any one origin. It has a lock of its own. */
#ifndef CORE_REPORTS_TIMELINE_H
#define CORE_REPORTS_TIMELINE_H

#include "core/reports/profile.h"

/* On the row of a device's queue. */
void timeline_work(const Work *work, int device, int queue, double start, double seconds);

/* On the calling thread's row. */
void timeline_directive(const Site *site, double start, double seconds);

void close_timeline(void);

#endif
