/* The name of <acc_callback.h> before OpenACC 3.2. */
#ifndef ACC2GPU_ACC_PROF_H
#define ACC2GPU_ACC_PROF_H

#include "acc_callback.h"

#endif
