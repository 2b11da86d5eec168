/* The CPU's cores, through the host compiler's OpenMP. */
#include "driver/target.h"

const Target multicore_target = {.backend = BACKEND_MULTICORE,
                                 .summary = "the CPU's cores",
                                 .uses_openmp = true,
                                 .printed_flags = "-fopenmp"};
