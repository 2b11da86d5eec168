/* What C has and C++ or a GPU lacks. Everything that the translator's printer calls is here. */
#ifndef ACC2GPU_C_LANGUAGE_H
#define ACC2GPU_C_LANGUAGE_H

#include "atomic.h"
#include "c_complex.h"
#include "c_library.h"
#include "c_long_double_math.h"
#include "c_objects.h"
#include "c_text.h"

/* The user's C compiler has judged the source. Warnings about its style would only come twice. */
#ifdef __NVCC__
#pragma nv_diag_suppress 39, 63, 68, 69, 111, 128, 174, 175, 177, 179, 186, 221, 222, 236, 514,    \
    549, 550
#endif
#pragma GCC diagnostic ignored "-Wbool-operation"
#pragma GCC diagnostic ignored "-Wchar-subscripts"
#pragma GCC diagnostic ignored "-Wimplicit-fallthrough"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wswitch-bool"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-value"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wconstant-conversion"
#pragma clang diagnostic ignored "-Wliteral-conversion"
#else
#pragma GCC diagnostic ignored "-Woverflow"
#endif

#endif
