#include "core/tools/callbacks.h"

#include "core/support/failure.h"
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct Callback {
  acc_prof_callback function;
  long serial; /* Rises along the list. */
  int registrations;
  bool is_off;
} Callback;

typedef struct Listeners {
  Callback *callbacks; /* In the order of their first registration. */
  int count;
  bool is_off;
} Listeners;

atomic_bool has_callbacks;
_Thread_local bool is_in_callback;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Listeners listeners[acc_ev_last]; /* Turning acc_ev_none off turns all events off. */
static _Thread_local bool is_thread_off;

static Callback *find_callback(const Listeners *list, acc_prof_callback function) {
  for (int i = 0; i < list->count; i++)
    if (list->callbacks[i].function == function) return &list->callbacks[i];
  return NULL;
}

static void add_callback(Listeners *list, acc_prof_callback function) {
  static long serials;
  if (!find_callback(list, function)) {
    list->callbacks = reallocate(list->callbacks, list->count + 1, sizeof(Callback));
    list->callbacks[list->count++] = (Callback){.function = function, .serial = ++serials};
  }
  find_callback(list, function)->registrations++;
  has_callbacks = true;
}

static void remove_callback(Listeners *list, acc_prof_callback function) {
  Callback *callback = find_callback(list, function);
  if (!callback || --callback->registrations) return;
  list->count--;
  memmove(callback, callback + 1, (list->callbacks + list->count - callback) * sizeof *callback);
}

static void toggle(Listeners *list, acc_prof_callback function, bool is_off) {
  Callback *callback = find_callback(list, function);
  if (callback) callback->is_off = is_off;
  if (!function) list->is_off = is_off;
}

/* An event that this runtime does not know never happens. */
static void change(acc_event_t event, acc_prof_callback function, acc_register_t how, bool adds) {
  if ((unsigned)event >= acc_ev_last) return;
  if (how == acc_toggle_per_thread) is_thread_off = !adds;
  pthread_mutex_lock(&mutex);
  if (how == acc_toggle) toggle(&listeners[event], function, !adds);
  if (how == acc_reg && function)
    (adds ? add_callback : remove_callback)(&listeners[event], function);
  pthread_mutex_unlock(&mutex);
}

void acc_prof_register(acc_event_t event, acc_prof_callback callback, acc_register_t how) {
  change(event, callback, how, true);
}

void acc_prof_unregister(acc_event_t event, acc_prof_callback callback, acc_register_t how) {
  change(event, callback, how, false);
}

void acc_callback_register(acc_event_t event, acc_callback callback, acc_register_t how) {
  change(event, callback, how, true);
}

void acc_callback_unregister(acc_event_t event, acc_callback callback, acc_register_t how) {
  change(event, callback, how, false);
}

/* The specification defines no function to look up. */
acc_query_fn acc_prof_lookup(const char *name) {
  (void)name;
  return NULL;
}

/* A tool's own takes its place. Without this one, libgomp's would, and stop the program. */
__attribute__((weak)) void acc_register_library(acc_prof_reg add, acc_prof_reg remove,
                                                acc_prof_lookup_func lookup) {
  (void)add, (void)remove, (void)lookup;
}

static void load_tool(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  void (*start)(acc_prof_reg, acc_prof_reg, acc_prof_lookup_func) =
      library ? dlsym(library, "acc_register_library") : NULL;
  if (!start) fail_at(&(Site){0}, "a tool in ACC_PROFLIB cannot be loaded: %s", dlerror());
  start(acc_prof_register, acc_prof_unregister, acc_prof_lookup);
}

void load_tools(const char *libraries) {
  Site site = current_site;
  acc_register_library(acc_prof_register, acc_prof_unregister, acc_prof_lookup);
  char *paths = format_text("%s", libraries ? libraries : ""), *rest = paths;
  for (const char *path; (path = strsep(&rest, ";"));)
    if (*path) load_tool(path);
  free(paths);
  current_site = site;
}

/* The next that is on, after the one with this serial; null if there is none. The list is read anew
 * each time, since a callback's changes hold for the event that it is hearing. */
static acc_callback next_callback(const Listeners *list, long *serial, bool backwards) {
  acc_callback next = NULL;
  pthread_mutex_lock(&mutex);
  int count = is_thread_off || list->is_off || listeners[acc_ev_none].is_off ? 0 : list->count;
  for (int i = 0; i < count && !next; i++) {
    const Callback *callback = &list->callbacks[backwards ? count - 1 - i : i];
    bool is_later = backwards ? callback->serial < *serial : callback->serial > *serial;
    if (is_later && !callback->is_off) next = callback->function, *serial = callback->serial;
  }
  pthread_mutex_unlock(&mutex);
  return next;
}

void run_callbacks(acc_prof_info *place, acc_event_info *event, acc_api_info *api, bool is_end) {
  const Listeners *list = &listeners[place->event_type];
  long serial = is_end ? LONG_MAX : 0;
  Site site = current_site;
  is_in_callback = true;
  for (acc_callback next; (next = next_callback(list, &serial, is_end));) next(place, event, api);
  is_in_callback = false;
  current_site = site;
}
