/* Graphs for the sequences of launches that repeat. Everything needs the device's lock. */
#ifndef CORE_QUEUES_REPLAY_H
#define CORE_QUEUES_REPLAY_H

#include "core/queues/queue.h"

/* Launches the sequence as a graph. False if that would not pay yet, or cannot be done. */
bool replay(Queue *queue, const Sequence *sequence);

/* Whether a sequence is known to have begun with this launch. */
bool has_begun_sequence(const Queue *queue, const Record *record);

/* When all work is done. */
void drop_graphs(Device *device);

#endif
