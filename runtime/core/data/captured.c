#include "core/data/captured.h"

#include "core/data/section.h"
#include "core/support/failure.h"
#include <stdlib.h>
#include <string.h>

typedef struct Captured {
  const acc2gpu_directive *owner;
  Range host;
  struct Captured *next;
  char copy[];
} Captured;

/* A construct begins and ends on one thread, and other threads' regions see the originals. */
static _Thread_local Captured *innermost;
static _Thread_local int open_regions;

static Range bytes_of(const acc2gpu_data *data) {
  uintptr_t base = (uintptr_t)data->base;
  if (!base) return (Range){0};
  return data->action & ACC2GPU_TARGET ? (Range){base, UINTPTR_MAX}
                                       : level_span(&data->section, base);
}

static Captured *find_captured(Range bytes) {
  Captured *at = innermost;
  while (at && !(at->host.low <= bytes.low && bytes.low < at->host.high)) at = at->next;
  return at;
}

static void move(Captured *captured, Range bytes, bool is_to_copy) {
  Range part = intersection(captured->host, bytes);
  char *host = (char *)part.low, *copy = captured->copy + (part.low - captured->host.low);
  memcpy(is_to_copy ? copy : host, is_to_copy ? host : copy, range_size(part));
}

void update_captured(const acc2gpu_directive *directive, unsigned to_copy, unsigned to_host) {
  for (int i = 0; innermost && !open_regions && i < directive->data_count; i++) {
    const acc2gpu_data *data = &directive->data[i];
    Captured *captured = find_captured(bytes_of(data));
    if (captured && data->action & to_host) move(captured, bytes_of(data), false);
    if (captured && data->action & to_copy) move(captured, bytes_of(data), true);
  }
}

bool meets_captured(const acc2gpu_directive *directive) {
  for (int i = 0; i < directive->data_count; i++)
    if (directive->data[i].action & ACC2GPU_CAPTURE) return true;
  return innermost;
}

void capture_clauses(acc2gpu_directive *directive) {
  update_captured(directive, ACC2GPU_ALWAYS_IN, 0);
  for (int i = 0; i < directive->data_count; i++) {
    const acc2gpu_data *data = &directive->data[i];
    if (!(data->action & ACC2GPU_CAPTURE)) continue;
    check_section(data);
    if (next_level(&data->section))
      fail("on the host, 'capture' takes one block of memory, and '%s' has rows", data->name);
    Range host = bytes_of(data);
    if (is_empty(host) || data->action & ACC2GPU_TARGET || find_captured(host)) continue;
    Captured *captured = allocate_zeroed(1, sizeof *captured + range_size(host));
    captured->owner = directive;
    captured->host = host;
    captured->next = innermost;
    innermost = captured;
    if (!(data->action & ACC2GPU_ZERO)) move(captured, host, true);
  }
}

void release_captured(acc2gpu_directive *directive) {
  update_captured(directive, 0, ACC2GPU_ALWAYS_OUT);
  while (innermost && innermost->owner == directive) {
    Captured *captured = innermost;
    for (int i = 0; i < directive->data_count; i++)
      if (directive->data[i].action & ACC2GPU_COPYOUT &&
          overlaps(bytes_of(&directive->data[i]), captured->host))
        move(captured, bytes_of(&directive->data[i]), false);
    innermost = captured->next;
    free(captured);
  }
}

/* A byte that is the same on both sides is not written: it may be read-only. */
static void exchange(void) {
  for (Captured *at = innermost; at; at = at->next) {
    char *host = (char *)at->host.low;
    for (size_t i = 0; i < range_size(at->host); i++) {
      char kept = host[i];
      if (kept != at->copy[i]) host[i] = at->copy[i];
      at->copy[i] = kept;
    }
  }
}

void show_captured(void) {
  if (!open_regions++) exchange();
}

void hide_captured(void) {
  if (!--open_regions) exchange();
}
