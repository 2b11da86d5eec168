/* Activity queues. Each is a stream and two counters, so that the runtime knows without asking the
 * platform which work is done. Everything here needs the device's lock. */
#ifndef CORE_QUEUES_QUEUE_H
#define CORE_QUEUES_QUEUE_H

#include "core/devices/device.h"
#include "core/queues/records.h"
#include "core/support/range.h"

/* The word by which kernels tell the host that they are done. */
typedef struct Signal {
  Block *block;
  unsigned count;  /* What the last to write it writes, */
  uint64_t ticket; /* and that kernel's ticket. */
  bool is_last;    /* Nothing has been queued after it. */
} Signal;

struct Queue {
  Node node, among_active;
  bool is_active;
  Device *device;
  int id;
  Stream stream; /* Work goes to stream_of, which keeps it in order with held kernels. */
  bool exposed;  /* The program knows the stream, so it may add work or wait without telling us. */

  uint64_t issued, completed; /* A piece of work's ticket is `issued` just after it was queued. */
  uint64_t last_launch, last_kernel; /* Of a region; and of any kernel, the runtime's too. */
  uint64_t unawaited;  /* Synchronous work up to here may be running while other directives do. */
  uint64_t joined;     /* The synchronous queue's ticket that this one's work comes after. */
  uint64_t host_needs; /* A synchronous directive that queued this must wait, in a batch too. */
  uint64_t last_directive; /* The table's `directive` when the last one on this queue ended. */
  Use fence_passed;
  size_t in_backlog;
  uint64_t stalled_in_poll;
  Site last_region;

  Sequence held;
  Queue *next_holding;
  uint64_t last_submitted; /* The last kernel that the platform has. */
  int doublings;           /* Of the length of sequences, since the last wait. */
  bool has_passed_beginning;
  Signal signal;
  bool needs_stream_wait; /* A kernel may have printed, or written to the host's memory. */

  Range *written; /* Through the pointers that its launcher has followed. */
  size_t written_count, written_room;

  Block **scratch, *arrivals;
  int scratch_count;
};

static inline bool is_sync(const Queue *queue) { return queue == queue->device->sync; }
static inline bool is_busy(const Queue *queue) { return queue->completed < queue->issued; }

static inline bool is_outstanding(Use use) {
  return use.queue && use.queue->completed < use.ticket;
}

/* Whether it may still be using data that the data directive `born` made. Kernels also reach data
 * that they do not name, through attached pointers and globals. */
static inline bool may_use_data_of(const Queue *queue, uint64_t born) {
  return queue->exposed || (is_busy(queue) && queue->last_directive >= born);
}

/* The calling thread's default queue. These two need no lock. */
int default_async(void);
void set_default_async(int async);

/* The queue that an async argument names. `find_queue` gives null for one never used. */
Queue *queue_for(Device *device, int async);
Queue *find_queue(Device *device, int async);

/* The first queue if `after` is null; null after the last. The synchronous queue is among them. */
Queue *next_queue(Device *device, const Queue *after);

/* The same for the queues that may have work, once a directive on them has ended. */
Queue *next_active_queue(Device *device, const Queue *after);
void note_active(Queue *queue);

/* Whether another queue may be running work of ours, or of the program's on an exposed stream. */
bool has_other_work(const Queue *queue);

/* Counts one piece of work, given what the backend said when it was queued. */
void issue(Queue *queue, Status status);

/* Stops the program on a nonzero status from waiting or testing, blaming the likeliest region. */
void check_work(const Queue *queue, Status status);

/* Waits for the work queued so far, and delivers its results. `wait_queue` lets go of the lock
 * meanwhile, so mappings that the caller does not hold may vanish; `drain_queue` keeps it. */
void wait_queue(Queue *queue);
void drain_queue(Queue *queue);
void drain_device(Device *device);

/* Whether all work is done, in which case its results have been delivered. */
bool test_queue(Queue *queue);

/* Makes later work on `queue` wait for the work now on `other`, without stopping the host. */
void join_queue(Queue *queue, Queue *other);

/* The work queued between these two overlaps no other queue's, again without stopping the host. */
void begin_alone(Queue *queue);
void end_alone(Queue *queue);

/* Both come before a directive's work on the queue. */
void pass_fence(Queue *queue);
void follow_synchronous_work(Queue *queue);

#endif
