/* One spelling of the GPU for every kernel compiler: CUDA's own names, and namespace acc for what
 * the platforms spell differently. Each platform header defines:
 *
 *   int warp_size()
 *   void sync_lanes(int width)           A barrier and memory fence for the calling thread's group.
 *   unsigned shuffle_word(value, source_lane_in_group, width)
 *   unsigned shuffle_xor_word(value, lane_mask, width)
 *   char *dynamic_shared()               Aligned to 16 bytes. At most 48 KiB with the static part.
 *   void trap()
 *   bool is_local(const void *)          Whether the address is in the calling thread's own memory.
 *   T *assume_aligned_16(T *)
 *   void expect_device_memory(const volatile void *)   Not local or shared; only emu checks.
 *   bool has_bitwise_atomics(const void *)             Whether atomicAnd and its kin work there.
 *
 * and for launchers:
 *
 *   int resident_blocks(kernel, threads, shared_bytes)   Per multiprocessor; 0 if none fits.
 *   int bind_symbol(T *&symbol, void *device)            Sets a __constant__ pointer; 0 on success.
 *
 * Threads form warps in linear order, x fastest. A group is the aligned run of `width` lanes that
 * holds the calling thread, `width` being a power of two up to the warp size. All lanes of a group
 * call together; the groups of a warp need not. */
#ifndef ACC2GPU_PLATFORM_H
#define ACC2GPU_PLATFORM_H

#include "../acc2gpu_runtime.h"

#include <math.h>
#include <stdio.h>

#if defined(__HIPCC__)
#include "platform_hip.h"
#elif defined(__CUDACC__)
#include "platform_cuda.h"
#else
#include "platform_emu.h"
#endif

/* Only nvcc takes a standard attribute where `__shared__ alignas(16)` puts it. */
#ifndef __NVCC__
#define alignas(...) __attribute__((aligned(acc::alignment<__VA_ARGS__>())))
#endif

namespace acc {

template <unsigned long bytes> constexpr unsigned long alignment() { return bytes; }
template <class T> constexpr unsigned long alignment() { return alignof(T); }

/* Casts the arguments to the kernel's parameter types and launches it on the region's queue.
 * Returns the status of this launch alone, for acc2gpu_launched. */
template <class... P, class... A>
int start_kernel(acc2gpu_launch *launch, void (*kernel)(P...), dim3 grid, dim3 block,
                 unsigned shared_bytes, A... arguments) {
  return enqueue_kernel<P...>(launch->stream, kernel, grid, block, shared_bytes, (P)arguments...);
}

} // namespace acc
#endif
