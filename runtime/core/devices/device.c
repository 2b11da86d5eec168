#include "core/devices/device.h"

#include "core/devices/settings.h"
#include "core/tools/callbacks.h"
#include <stdatomic.h>
#include <string.h>
#include <strings.h>

static Device *devices;
static int count, default_number;
static bool host_by_default, falls_back;
static const char *why_none = "the platform reports no device";

static _Thread_local struct {
  bool started, on_host;
  int number;
} choice;

acc_device_t type_named(const char *name, size_t length) {
  static const struct {
    const char *name;
    acc_device_t type;
  } types[] = {{"host", acc_device_host},         {"multicore", acc_device_host},
               {"nvidia", acc_device_nvidia},     {"radeon", acc_device_radeon},
               {"not_host", acc_device_not_host}, {"gpu", acc_device_not_host},
               {"default", acc_device_default},   {"*", acc_device_default},
               {"tesla", acc_device_nvidia}};
  static const char prefix[] = "acc_device_";
  size_t skip = sizeof prefix - 1;
  if (length > skip && !strncasecmp(name, prefix, skip)) name += skip, length -= skip;
  for (size_t i = 0; i < sizeof types / sizeof *types; i++)
    if (strlen(types[i].name) == length && !strncasecmp(name, types[i].name, length))
      return types[i].type;
  return acc_device_none;
}

static void create_devices(void) {
  devices = allocate_zeroed(count, sizeof *devices);
  for (int i = 0; i < count; i++) {
    Device *device = &devices[i];
    pthread_mutex_init(&device->mutex, NULL);
    device->number = i;
    acc_device_api api = strcmp(backend.name, "cuda") ? acc_device_api_other : acc_device_api_cuda;
    device->origin = (Origin){type_of(device), api, i, acc_async_sync, NULL};
    device->memory = (Pool){
        .kind = MEMORY_DEVICE, .watched = &device->origin, .exact = settings.exact_allocations};
    device->pinned = (Pool){.kind = MEMORY_PINNED};
  }
}

static void choose_defaults(void) {
  const char *name = settings.device_type ? settings.device_type : "default";
  acc_device_t type = type_named(name, strlen(name));
  if (type == acc_device_none)
    fail_at(&(Site){0}, "%s is '%s', but must be nvidia, radeon, not_host or host",
            settings.type_variable, name);
  host_by_default = type == acc_device_host || !count;
  falls_back = backend.count_devices && !count && type != acc_device_host;
  if (falls_back && type != acc_device_default)
    fail_with(acc_error_device_type_unavailable, &(Site){0},
              "%s asks for a GPU, but there is none (%s)", settings.type_variable, why_none);
  /* The number still counts if the program goes on to select the GPU. */
  if (!count || (host_by_default && settings.device_num >= count)) return;
  if (settings.device_num >= count)
    fail_with(acc_error_device_unavailable, &(Site){0},
              "%s is %d, but the devices are numbered 0 to %d", settings.number_variable,
              settings.device_num, count - 1);
  default_number = settings.device_num;
  if (default_number < 0)
    check_status(backend.selected_device(&default_number), "finding the device");
}

static void start_process(void) {
  read_settings();
  if (backend.count_devices) count = backend.count_devices(&why_none);
  create_devices();
  choose_defaults();
}

static void start_tools(void) { load_tools(settings.tools); }

void start_runtime(void) {
  if (choice.started || has_failed) return; /* The error may have come from starting it. */
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_process);
  choice.started = true;
  choice.on_host = host_by_default;
  choice.number = default_number;
  static pthread_once_t tools = PTHREAD_ONCE_INIT; /* They may call the runtime. */
  pthread_once(&tools, start_tools);
}

int device_count(void) {
  start_runtime();
  return count;
}

Device *device_numbered(int number) {
  if (!device_count())
    fail_with(acc_error_device_type_unavailable, &current_site,
              "the program asks for a GPU, but there is none (%s)", why_none);
  if (number >= count)
    fail_with(acc_error_device_unavailable, &current_site,
              "there is no device %d: the devices are numbered 0 to %d", number, count - 1);
  return &devices[number < 0 ? default_number : number];
}

Device *current_device(void) {
  start_runtime();
  return choice.on_host ? NULL : &devices[choice.number];
}

Origin current_origin(void) {
  return choice.started && !choice.on_host ? devices[choice.number].origin : host_origin();
}

static void report_error(acc_error_t code, const char *message) {
  tell_tools_of_error(current_origin(), code, message);
}

/* An error may come before the runtime starts. */
__attribute__((constructor)) static void listen_for_errors(void) { error_listener = report_error; }

acc_device_t type_of(const Device *device) {
  if (!device) return acc_device_host;
  return backend.is_radeon ? acc_device_radeon : acc_device_nvidia;
}

void announce_fallback(void) {
  static atomic_flag announced = ATOMIC_FLAG_INIT;
  if (falls_back && !atomic_flag_test_and_set(&announced))
    say_at(&(Site){0}, "warning", "no GPU found (%s); regions run on the host", why_none);
}

/* The program may have changed the platform's device itself, unless there is only one. */
static void select_device(const Device *device) {
  if (count == 1) return;
  int selected;
  check_status(backend.selected_device(&selected), "finding the device");
  if (selected != device->number)
    check_status(backend.select_device(device->number), "selecting the device");
}

void hold_device(Device *device) {
  if (has_failed) fail("an error's handler cannot use the device");
  if (is_in_callback) fail("a tool's callback cannot use the device");
  pthread_mutex_lock(&device->mutex);
}

void lock_device(Device *device) {
  select_device(device);
  hold_device(device);
}

void unlock_device(Device *device) { pthread_mutex_unlock(&device->mutex); }

void restore_selection(void) {
  if (current_device()) select_device(current_device());
}

bool means_host(acc_device_t type) {
  start_runtime();
  switch (type) {
  case acc_device_none:
  case acc_device_current: return choice.on_host;
  case acc_device_default: return host_by_default;
  case acc_device_host: return true;
  case acc_device_not_host:
  case acc_device_nvidia:
  case acc_device_radeon: return !backend.count_devices;
  }
  fail_with(acc_error_invalid_argument, &current_site, "%d is not a device type", (int)type);
}

void choose_type(acc_device_t type) {
  choice.on_host = means_host(type);
  if (!choice.on_host) choose_number(choice.number);
}

void choose_number(int number) {
  if (!current_device()) return;
  static atomic_flag warned = ATOMIC_FLAG_INIT;
  /* With nvc it wraps round, and MPI programs that pass their rank rely on that. */
  bool wraps = count && number >= count;
  if (wraps && !atomic_flag_test_and_set(&warned))
    say_at(&current_site, "warning", "there is no device %d, so device %d is used", number,
           number % count);
  choice.number = device_numbered(wraps ? number % count : number)->number;
  restore_selection();
}

int chosen_number(void) {
  start_runtime();
  return choice.number;
}

void learn_facts(Device *device) {
  if (!device->facts.memory)
    check_status(backend.describe_device(device->number, &device->facts), "querying the device");
}

Event take_event(Device *device, bool timed) {
  EventStock *stock = &device->events[timed];
  if (stock->count) return stock->events[--stock->count];
  Event event;
  check_status(backend.create_event(timed, &event), "creating an event");
  return event;
}

void give_event(Device *device, bool timed, Event event) {
  EventStock *stock = &device->events[timed];
  if (stock->count == stock->capacity) {
    stock->capacity = 2 * stock->capacity + 8;
    stock->events = reallocate(stock->events, stock->capacity, sizeof event);
  }
  stock->events[stock->count++] = event;
}
