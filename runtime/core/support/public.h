/* The library's interface. Every other symbol is hidden by the build. */
#ifndef CORE_SUPPORT_PUBLIC_H
#define CORE_SUPPORT_PUBLIC_H

#define ACC2GPU_SOURCE_FORMAT ACC2GPU_FORMAT

#pragma GCC visibility push(default)
#include "acc2gpu_runtime.h"
#include "acc_callback.h"
#include "openacc.h"
#pragma GCC visibility pop

#endif
