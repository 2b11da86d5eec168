/* The table of costs for each line, and the advice that follows from it. It has a lock of its own.
 */
#ifndef CORE_REPORTS_PROFILE_H
#define CORE_REPORTS_PROFILE_H

#include "core/support/copier.h"
#include "core/support/failure.h"

typedef enum Activity {
  ACTIVITY_UPLOAD,
  ACTIVITY_DOWNLOAD,
  ACTIVITY_KERNEL,
  ACTIVITY_HOST
} Activity;

/* One kernel, copy or host region. */
typedef struct Work {
  Site site;
  Activity activity;
  const char *name; /* The kernel's, or the data's. */
  size_t bytes, threads;
  size_t traffic; /* A kernel's estimated bytes, */
  double peak;    /* and the most that its device moves in a second. Zero if unknown. */
  bool in_host_loop;
  bool needless; /* An upload of values that the host had not changed since they last moved. */
} Work;

const char *activity_name(Activity activity);

/* Notes what the host's bytes are now, and tells whether they were the same when they last moved.
 */
bool host_is_unchanged(const Rows *host);

void profile_work(const Work *work, double seconds);
void print_profile(void);

#endif
