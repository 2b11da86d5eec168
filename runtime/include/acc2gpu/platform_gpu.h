/* The part of the platform layer in which CUDA and HIP differ only by a prefix. Their headers
 * define ACC2GPU_API(name) as cudaName or hipName, and include this. */
#ifndef ACC2GPU_PLATFORM_GPU_H
#define ACC2GPU_PLATFORM_GPU_H

namespace acc {

__device__ __forceinline__ char *dynamic_shared() {
  extern __shared__ __attribute__((aligned(16))) char dynamic_shared_memory[];
  return dynamic_shared_memory;
}

template <class T> __device__ __forceinline__ T *assume_aligned_16(T *address) {
  return (T *)__builtin_assume_aligned(address, 16);
}

__device__ __forceinline__ void expect_device_memory(const volatile void *) {}

/* Unlike <<<>>>, this returns its own status, so the platform's last error is left to the user. */
template <class... P>
int enqueue_kernel(void *stream, void (*kernel)(P...), dim3 grid, dim3 block, unsigned shared_bytes,
                   P... arguments) {
  void *addresses[] = {(void *)&arguments..., nullptr};
  return ACC2GPU_API(LaunchKernel)((const void *)kernel, grid, block, addresses, shared_bytes,
                                   (ACC2GPU_API(Stream_t))stream);
}

template <class... P>
int resident_blocks(void (*kernel)(P...), int threads, unsigned shared_bytes) {
  ACC2GPU_API(FuncAttributes) attributes;
  if (ACC2GPU_API(FuncGetAttributes)(&attributes, (const void *)kernel)) return 0;
  if (threads > attributes.maxThreadsPerBlock) return 0;
  int blocks = 0;
  int status = ACC2GPU_API(OccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, (const void *)kernel,
                                                                      threads, shared_bytes);
  return status ? 0 : blocks;
}

template <class T> int bind_symbol(T *&symbol, void *device) {
  int status = ACC2GPU_API(MemcpyToSymbol)((const void *)&symbol, &device, sizeof device, 0,
                                           ACC2GPU_API(MemcpyHostToDevice));
  /* The copy may still be under way, and non-blocking streams would not wait for it. */
  return status ? status : ACC2GPU_API(StreamSynchronize)(nullptr);
}

} // namespace acc
#endif
