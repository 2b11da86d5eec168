/* --export: a CMake project that builds the program with no acc2gpu. */
#ifndef DRIVER_EXPORT_EXPORT_H
#define DRIVER_EXPORT_EXPORT_H

#include "driver/source.h"

/* Fills in the sources' translations. Returns false after reporting an error in one. */
bool export_project(Driver *driver, SourceList sources);

#endif
