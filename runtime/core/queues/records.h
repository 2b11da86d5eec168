/* A launch as data: the kernel, its shape and a copy of its arguments. */
#ifndef CORE_QUEUES_RECORDS_H
#define CORE_QUEUES_RECORDS_H

#include "core/devices/backend.h"
#include <stdint.h>

typedef struct Record {
  acc2gpu_kernel kernel; /* Without `arguments`. */
  Site site;
  size_t offset, bytes; /* Of its arguments, among those of its sequence. */
  uint64_t hash;        /* Of all that a launch depends on. */
} Record;

/* Launches in their order. */
typedef struct Sequence {
  Record *records;
  size_t count, capacity;
  char *arguments;
  size_t bytes, room;
} Sequence;

/* The record is put after the last, but does not count until it is kept. */
Record *draft_record(Sequence *sequence, const acc2gpu_kernel *kernel);
void keep_record(Sequence *sequence, const Record *draft);

/* Empties the sequence, apart from the draft if there is one. Returns where that now is. */
Record *restart_sequence(Sequence *sequence, const Record *draft);

Sequence copy_sequence(const Sequence *sequence);
void free_sequence(Sequence *sequence);

/* Whether record `index` is the same in both; and making it so, for the same kernel. */
bool is_same_record(const Sequence *a, const Sequence *b, size_t index);
void copy_record(Sequence *to, const Sequence *from, size_t index);

/* Calls the backend with a record as a kernel, in the name of its region. */
Status hand_over(const Sequence *sequence, size_t index,
                 Status (*call)(void *target, const acc2gpu_kernel *), void *target);

#endif
