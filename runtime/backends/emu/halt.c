/* A kernel's call of exit. No thread goes on, as after a trap on a GPU. */
#include "core/devices/mailbox.h"

__attribute__((visibility("default"))) void acc2gpu_emu_halt(acc2gpu_mailbox *box);

void acc2gpu_emu_halt(acc2gpu_mailbox *box) { read_mail(box); }
