/* PGI's header from before OpenACC, which NVIDIA's samples still include. */
#ifndef ACC2GPU_ACCEL_H
#define ACC2GPU_ACCEL_H

#include "accelmath.h"
#include "openacc.h"

#endif
