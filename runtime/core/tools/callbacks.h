/* The functions that tools register through <acc_callback.h>. */
#ifndef CORE_TOOLS_CALLBACKS_H
#define CORE_TOOLS_CALLBACKS_H

#include "core/support/public.h"
#include <stdatomic.h>
#include <stdbool.h>

/* Whether any was ever registered. */
extern atomic_bool has_callbacks;
extern _Thread_local bool is_in_callback;

/* Lets the tool that is linked in, and the libraries of ACC_PROFLIB, register theirs. */
void load_tools(const char *libraries);

void run_callbacks(acc_prof_info *place, acc_event_info *event, acc_api_info *api, bool is_end);

#endif
