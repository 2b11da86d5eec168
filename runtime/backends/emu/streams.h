/* The emulator's streams and events. */
#ifndef EMU_STREAMS_H
#define EMU_STREAMS_H

#include "core/devices/backend.h"

/* Queues a call of `run` on a copy of `details`, followed by a copy of `extra` that is aligned for
 * any type. The call is made with the lock held, and with current_site as it is now. */
typedef void EmuAction(void *details, void *extra);
Status emu_enqueue(Stream stream, EmuAction *run, const void *details, size_t details_bytes,
                   const void *extra, size_t extra_bytes);

int emu_stream_device(Stream stream);

/* Runs everything queued on the selected device. */
void emu_finish_device(void);

Status emu_copy(const Copy *copy, Stream stream);
Status emu_zero(void *device, size_t bytes, Stream stream);
Status emu_record_event(Event event, Stream stream);
Status emu_await_event(Stream stream, Event event);
Status emu_create_stream(Stream *stream);
Status emu_wait_stream(Stream stream);
Status emu_test_stream(Stream stream, bool *done);
Status emu_create_event(bool timed, Event *event);
Status emu_wait_event(Event event);
Status emu_test_event(Event event, bool *done);
Status emu_seconds_between(Event earlier, Event later, double *seconds);

#endif
