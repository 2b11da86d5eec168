/* Short ways for small copies. A copy engine takes longer to start than a
 * small kernel does, and breaks a graph; and the host sees a word that a kernel writes sooner than
 * the platform sees the kernel's end. Everything but `await_end` needs the device's lock. */
#ifndef CORE_QUEUES_SHORTCUTS_H
#define CORE_QUEUES_SHORTCUTS_H

#include "core/queues/queue.h"

/* Before a region's launcher runs. Only the synchronous queue signals. */
void prepare_signal(Queue *queue);

/* Output, and managed memory on some devices, come to the host only by a wait for the stream. */
bool can_signal(const Queue *queue);

/* What the queue's next kernel is to write when all its work can be seen; and,
 * once that kernel is queued, the note that it will. */
acc2gpu_signal next_signal(Queue *queue);
void expect_signal(Queue *queue, acc2gpu_signal sent);

/* The end of the work that a queue has now. */
typedef struct End {
  Stream stream;
  acc2gpu_signal signal; /* With no word, only the stream tells. */
} End;

End end_of(Queue *queue);
Status await_end(End end);

/* Each queues a copy as a kernel, or returns false. The first is done with `host` on return. */
bool upload_by_kernel(Queue *queue, void *device, const void *host, size_t bytes);
bool copy_by_kernel(Queue *queue, void *to, const void *from, size_t bytes);
bool download_by_kernel(Queue *queue, void *pinned, const void *device, size_t bytes);

#endif
