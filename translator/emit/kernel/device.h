/* The device file: routines, kernels and launchers, as CUDA or HIP. */
#ifndef EMIT_KERNEL_DEVICE_H
#define EMIT_KERNEL_DEVICE_H

#include "plan/plan.h"
#include "support/writer.h"

void emit_device(const Program *program, const Schedule *schedule, Writer *out);

#endif
