#include "core/tools/events.h"

#include "core/tools/callbacks.h"
#include <string.h>

enum { OPENACC_VERSION = 202506, UNKNOWN = -1 };

/* A combined construct counts as its first word. */
static acc_construct_t construct_of(const Site *site) {
  static const char *const names[] = {[acc_construct_parallel] = "parallel",
                                      [acc_construct_kernels] = "kernels",
                                      [acc_construct_serial] = "serial",
                                      [acc_construct_data] = "data",
                                      [acc_construct_enter_data] = "enter",
                                      [acc_construct_exit_data] = "exit",
                                      [acc_construct_host_data] = "host_data",
                                      [acc_construct_declare] = "declare",
                                      [acc_construct_init] = "init",
                                      [acc_construct_shutdown] = "shutdown",
                                      [acc_construct_set] = "set",
                                      [acc_construct_update] = "update",
                                      [acc_construct_wait] = "wait"};
  for (size_t i = 0; site->file && i < sizeof names / sizeof *names; i++)
    if (names[i] && !strncmp(site->name, names[i], strlen(names[i]))) return (acc_construct_t)i;
  return acc_construct_runtime_api;
}

Cause cause_unless_named(const char *name) {
  return current_site.name && strstr(current_site.name, name) ? EXPLICIT : IMPLICIT;
}

static int thread_number(void) {
  static atomic_int threads;
  static _Thread_local int number = UNKNOWN;
  if (number == UNKNOWN) number = threads++;
  return number;
}

/* Each end follows its start in the enumeration. */
static bool is_end(acc_event_t type) {
  return type == acc_ev_device_init_end || type == acc_ev_device_shutdown_end ||
         (type >= acc_ev_enter_data_end && type <= acc_ev_wait_end &&
          (type - acc_ev_enter_data_end) % 2 == 0);
}

/* Fills in what all kinds of event have. No event lies within another of its own type. */
static void dispatch(acc_event_t type, Origin origin, acc_event_info *event) {
  static _Thread_local void *tool_info[acc_ev_last];
  const Site *site = &current_site;
  acc_prof_info place = {.event_type = type,
                         .valid_bytes = sizeof place,
                         .version = OPENACC_VERSION,
                         .device_type = origin.type,
                         .device_number = origin.device,
                         .thread_id = thread_number(),
                         .async = origin.async,
                         .async_queue = origin.async,
                         .src_file = site->file,
                         .func_name = site->function,
                         .line_no = site->file ? site->line : UNKNOWN,
                         .end_line_no = UNKNOWN,
                         .func_line_no = UNKNOWN,
                         .func_end_line_no = UNKNOWN};
  acc_api_info api = {.device_api = origin.api,
                      .valid_bytes = sizeof api,
                      .device_type = place.device_type,
                      .vendor = UNKNOWN,
                      .async_handle = origin.stream};
  acc_other_event_info *common = &event->other_event;
  common->event_type = type;
  common->parent_construct = construct_of(site);
  common->tool_info = is_end(type) ? tool_info[type - 1] : NULL;
  run_callbacks(&place, event, &api, is_end(type));
  tool_info[type] = common->tool_info;
}

void tell_tools_now(acc_event_t type, Origin origin, Cause cause) {
  acc_other_event_info event = {.valid_bytes = sizeof event, .implicit = cause == IMPLICIT};
  dispatch(type, origin, &(acc_event_info){.other_event = event});
}

void tell_tools_of_data(acc_event_t type, Origin origin, EventData data) {
  if (!has_callbacks) return;
  acc_data_event_info event = {.valid_bytes = sizeof event,
                               .var_name = data.name,
                               .bytes = data.bytes,
                               .host_ptr = data.host,
                               .device_ptr = data.device};
  dispatch(type, origin, &(acc_event_info){.data_event = event});
}

void tell_tools_of_error(Origin origin, acc_error_t code, const char *message) {
  if (!has_callbacks) return;
  acc_error_event_info event = {
      .valid_bytes = sizeof event, .implicit = 1, .error_code = code, .error_message = message};
  dispatch(acc_ev_error, origin, &(acc_event_info){.error_event = event});
}

void tell_tools_of_launch(acc_event_t type, Origin origin, const acc2gpu_kernel *kernel) {
  if (!has_callbacks) return;
  const unsigned *grid = kernel->grid, *block = kernel->block;
  size_t gangs[] = {grid[2] > 1 ? 3 : grid[1] > 1 ? 2 : 1, grid[0], grid[1], grid[2]};
  acc_launch_event_info event = {.valid_bytes = sizeof event,
                                 .kernel_name = kernel->name,
                                 .num_gangs = (size_t)grid[0] * grid[1] * grid[2],
                                 .num_workers = (size_t)block[1] * block[2],
                                 .vector_length = block[0],
                                 .num_gangs_per_dim = gangs};
  dispatch(type, origin, &(acc_event_info){.launch_event = event});
}
