/* Linking: the checks that the objects agree, and the runtime's place on the line. */
#ifndef DRIVER_LINK_H
#define DRIVER_LINK_H

#include "driver/objects.h"

/* Takes the objects' backend if the user named none, and exits if they do not belong together. */
void adopt_records(Driver *driver, const LinkInputs *inputs);

/* What the -gpu=mem: options ask of the linker. */
void add_memory_flags(Arena *arena, unsigned memory, StringList *flags);

/* What follows the user's objects. Under cuda, nvcc takes them as cc does. */
StringList runtime_link_flags(Driver *driver, unsigned memory);

/* `words` are the link line's inputs and flags, with objects in place of sources. */
void link_program(Driver *driver, StringList words, const char *output);
/* --device-link: always writes an object, so that a build needs no condition. */
void link_device_object(Driver *driver, StringList words, const char *output);

#endif
