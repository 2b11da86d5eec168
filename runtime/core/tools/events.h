/* Describes events to the tools' callbacks. */
#ifndef CORE_TOOLS_EVENTS_H
#define CORE_TOOLS_EVENTS_H

#include "core/support/failure.h"
#include "core/tools/callbacks.h"

/* The device and queue of an event. */
typedef struct Origin {
  acc_device_t type;
  acc_device_api api;
  int device, async;
  void *stream;
} Origin;

static inline Origin host_origin(void) {
  return (Origin){acc_device_host, acc_device_api_none, 0, acc_async_sync, NULL};
}

typedef enum Cause { EXPLICIT, IMPLICIT } Cause;

typedef struct EventData {
  const char *name;
  size_t bytes;
  const void *host, *device;
} EventData;

/* A macro, so that a program without tools spends nothing on the origin. */
#define tell_tools(type, origin, cause)                                                            \
  (has_callbacks ? tell_tools_now(type, origin, cause) : (void)0)
void tell_tools_now(acc_event_t type, Origin origin, Cause cause);
void tell_tools_of_data(acc_event_t type, Origin origin, EventData data);
void tell_tools_of_error(Origin origin, acc_error_t code, const char *message);
void tell_tools_of_launch(acc_event_t type, Origin origin, const acc2gpu_kernel *kernel);

/* Of the directive or routine in progress: explicit if it is the one that has this name. */
Cause cause_unless_named(const char *name);

#endif
