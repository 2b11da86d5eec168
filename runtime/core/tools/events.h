/* Describes events to the tools' callbacks. A null device is the host, and a null queue the
 * synchronous one. */
#ifndef CORE_TOOLS_EVENTS_H
#define CORE_TOOLS_EVENTS_H

#include "core/queues/queue.h"

typedef enum Cause { EXPLICIT, IMPLICIT } Cause;

typedef struct EventData {
  const char *name;
  size_t bytes;
  const void *host, *device;
} EventData;

void tell_tools(acc_event_t type, const Device *device, const Queue *queue, Cause cause);
void tell_tools_of_data(acc_event_t type, const Device *device, const Queue *queue, EventData data);
void tell_tools_of_error(acc_error_t code, const char *message);
void tell_tools_of_launch(acc_event_t type, const Queue *queue, const char *kernel,
                          const unsigned grid[3], const unsigned block[3]);

/* Of the directive or routine in progress: explicit if it is the one that has this name. */
Cause cause_unless_named(const char *name);

#endif
