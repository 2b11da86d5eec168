#include "core/devices/backend.h"

_Thread_local void (*check_running_work)(void);

void check_status(Status status, const char *doing) {
  if (!status) return;
  if (check_running_work) check_running_work();
  fail_with(acc_error_system, &current_site, "%s failed: %s", doing, backend.status_text(status));
}
