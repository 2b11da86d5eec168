/* The version of what translated sources and objects expect of the runtime and its headers. A
 * release that changes any of that takes the next number. */
#ifndef ACC2GPU_FORMAT_H
#define ACC2GPU_FORMAT_H

#define ACC2GPU_FORMAT 2

#endif
