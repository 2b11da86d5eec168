/* The routines and directives that choose, start, describe and stop devices. */
#include "core/api/directive.h"
#include "core/devices/managed.h"
#include <string.h>
#include <unistd.h>

/* Under multicore the host stands in for a GPU that is asked for by its maker's name. */
int acc_get_num_devices(acc_device_t type) {
  name_routine(__func__);
  if (type == acc_device_none) return 0;
  if (type != acc_device_not_host && means_host(type)) return 1;
  acc_device_t other_maker = backend.is_radeon ? acc_device_nvidia : acc_device_radeon;
  return type == other_maker ? 0 : device_count();
}

void acc_set_device_type(acc_device_t type) {
  name_routine(__func__);
  choose_type(type);
}

acc_device_t acc_get_device_type(void) {
  name_routine(__func__);
  return type_of(current_device());
}

void acc_set_device_num(int number, acc_device_t type) {
  name_routine(__func__);
  choose_type(type);
  choose_number(number);
}

int acc_get_device_num(acc_device_t type) {
  name_routine(__func__);
  return means_host(type) ? 0 : chosen_number();
}

/* Kernels have their own definition. */
int acc_on_device(acc_device_t type) { return type == acc_device_host; }

/* The device, with its facts; null if there is no such device. An error's handler may ask too, but
 * takes no lock, since it may have been called with it held. */
static Device *describe(int number, acc_device_t type) {
  if (type == acc_device_current) number = chosen_number();
  if (number < 0 || number >= device_count()) return NULL;
  Device *device = device_numbered(number);
  if (!has_failed) hold_device(device);
  learn_facts(device);
  if (!has_failed) unlock_device(device);
  return device;
}

/* What the pool holds idle is free as far as the program is concerned. */
static size_t free_memory(Device *device) {
  size_t bytes;
  if (has_failed) {
    if (backend.select_device(device->number) || backend.free_memory(&bytes)) return 0;
    return bytes + device->memory.idle_bytes;
  }
  Queue *queue = open_queue(device, acc_async_sync);
  check_status(backend.free_memory(&bytes), "measuring free memory");
  bytes += device->memory.idle_bytes;
  close_queue(queue);
  restore_selection();
  return bytes;
}

static size_t host_property(acc_device_property_t property) {
  size_t page = sysconf(_SC_PAGESIZE);
  if (property == acc_property_memory) return page * sysconf(_SC_PHYS_PAGES);
  if (property == acc_property_free_memory) return page * sysconf(_SC_AVPHYS_PAGES);
  return property == acc_property_shared_memory_support;
}

size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property) {
  name_routine(__func__);
  if (means_host(type)) return host_property(property);
  Device *device = describe(number, type);
  if (device && property == acc_property_memory) return device->facts.memory;
  if (device && property == acc_property_shared_memory_support) return has_unified_memory();
  return device && property == acc_property_free_memory ? free_memory(device) : 0;
}

const char *acc_get_property_string(int number, acc_device_t type, acc_device_property_t property) {
  name_routine(__func__);
  bool host = means_host(type);
  const Device *device = host ? NULL : describe(number, type);
  if (!host && !device) return NULL;
  switch (property) {
  case acc_property_name: return host ? "host" : device->facts.name;
  case acc_property_vendor: return host ? "acc2gpu" : backend.vendor;
  case acc_property_driver: return host ? "acc2gpu" : device->facts.driver;
  default: return NULL;
  }
}

/* A null number means the current device for init and set, and every device for shutdown. */
typedef void DeviceAction(acc_device_t type, const int *number);

static void set_device(acc_device_t type, const int *number) {
  choose_type(type);
  if (number) choose_number(*number);
}

static void init_device(acc_device_t type, const int *number) {
  set_device(type, number);
  if (current_device()) close_queue(open_queue(current_device(), acc_async_sync));
}

/* After an error the process is about to end, which frees everything. */
static void shutdown_device(acc_device_t type, const int *number) {
  if (has_failed || means_host(type)) return;
  if (number) shut_down(device_numbered(*number));
  for (int i = 0; !number && i < device_count(); i++) shut_down(device_numbered(i));
}

static void call(const char *routine, DeviceAction *action, acc_device_t type, const int *number) {
  name_routine(routine);
  action(type, number);
}

void acc_init(acc_device_t type) { call(__func__, init_device, type, NULL); }
void acc_init_device(int number, acc_device_t type) { call(__func__, init_device, type, &number); }
void acc_shutdown(acc_device_t type) { call(__func__, shutdown_device, type, NULL); }

void acc_shutdown_device(int number, acc_device_t type) {
  call(__func__, shutdown_device, type, &number);
}

static void for_each_type(const acc2gpu_directive *directive, DeviceAction *action) {
  static const char separators[] = ", ";
  name_directive(directive);
  const int *number = directive->flags & ACC2GPU_DEVICE_NUM ? &directive->device_num : NULL;
  const char *name = directive->device_type;
  if (!name) action(acc_device_current, number);
  while (name && *name) {
    size_t length = strcspn(name, separators);
    acc_device_t type = type_named(name, length);
    if (type == acc_device_none)
      fail_with(acc_error_device_type_unavailable, &current_site, "'%.*s' is not a device type",
                (int)length, name);
    action(type, number);
    name += length + strspn(name + length, separators);
  }
}

void acc2gpu_init(acc2gpu_directive *directive) { for_each_type(directive, init_device); }
void acc2gpu_shutdown(acc2gpu_directive *directive) { for_each_type(directive, shutdown_device); }

void acc2gpu_set(acc2gpu_directive *directive) {
  for_each_type(directive, set_device);
  if (directive->flags & ACC2GPU_DEFAULT_ASYNC) set_default_async(directive->async);
}

void *acc_get_current_cuda_device(void) {
  name_routine(__func__);
  return (void *)(intptr_t)(current_device() ? chosen_number() : -1);
}

void *acc_get_current_cuda_context(void) {
  name_routine(__func__);
  void *context = NULL;
  if (!current_device() || !backend.context) return NULL;
  Queue *queue = open_queue(current_device(), acc_async_sync);
  check_status(backend.context(&context), "finding the context");
  close_queue(queue);
  return context;
}

void *acc_get_current_hip_device(void) { return acc_get_current_cuda_device(); }
void *acc_get_current_hip_context(void) { return acc_get_current_cuda_context(); }
