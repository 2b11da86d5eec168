/* The host's side of acc2gpu/mailbox.h. What takes a device needs its lock. */
#ifndef CORE_DEVICES_MAILBOX_H
#define CORE_DEVICES_MAILBOX_H

#include "acc2gpu/mailbox.h"
#include "core/devices/device.h"

/* Made at the first call, and never freed. */
acc2gpu_mailbox *mailbox_of(Device *device);

/* Prints the letters that have arrived, and ends the program if a kernel has asked for that. */
void read_mail(const acc2gpu_mailbox *box);
void read_mail_of(const Device *device);

/* The same, and makes room: no kernel may be running. A loss is reported at `site`. */
void empty_mailbox(const Device *device, const Site *site);

#endif
