/* The part of the platform layer in which CUDA and HIP differ only by a prefix. Their headers
 * define ACC2GPU_API(name) as cudaName or hipName, and include this. */
#ifndef ACC2GPU_PLATFORM_GPU_H
#define ACC2GPU_PLATFORM_GPU_H

namespace acc {

constexpr int small_launch_trips = 512;

__device__ __forceinline__ char *dynamic_shared() {
  extern __shared__ __attribute__((aligned(16))) char dynamic_shared_memory[];
  return dynamic_shared_memory;
}

template <class T> __device__ __forceinline__ T *assume_aligned_16(T *address) {
  return (T *)__builtin_assume_aligned((const void *)address, 16);
}

__device__ __forceinline__ bool any_in_block(bool holds) { return __syncthreads_or(holds); }

__device__ __forceinline__ void expect_device_memory(const volatile void *) {}

__device__ __forceinline__ void send(acc2gpu_signal signal) {
  if (!signal.word) return;
  __threadfence_system();
  *(volatile unsigned *)signal.word = (unsigned)signal.value;
}

template <class Unit> __device__ __forceinline__ bool move_units(const acc2gpu_move &move) {
  if ((size_t(move.to) | size_t(move.from) | move.bytes) % sizeof(Unit)) return false;
#pragma unroll 1
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < move.bytes / sizeof(Unit);
       i += gridDim.x * blockDim.x)
    ((Unit *)move.to)[i] = ((const Unit *)move.from)[i];
  return true;
}

/* Values and signals come with one block. */
template <int threads> static __global__ void move_bytes(acc2gpu_move move) {
  if (!move.from)
    for (unsigned i = threadIdx.x; i < move.bytes; i += threads) move.to[i] = move.values[i];
  else if (!move_units<uint4>(move) && !move_units<unsigned>(move))
    move_units<char>(move);
  __syncthreads();
  if (threadIdx.x) return;
  if (move.bytes)
    send(move.signal);
  else /* With nothing to come before it, a signal needs no fence. */
    *(volatile unsigned *)move.signal.word = (unsigned)move.signal.value;
}

/* Code for an older architecture has no wait in it, though the driver may compile it for this one.
 */
template <int threads> static int may_start_early() {
#ifdef __HIPCC__
  return false;
#else
  static thread_local int known_device = -1, version;
  int device = 0;
  cudaFuncAttributes attributes;
  if (cudaGetDevice(&device)) return false;
  if (device != known_device) {
    if (cudaFuncGetAttributes(&attributes, (const void *)move_bytes<threads>)) return false;
    known_device = device;
    version = attributes.ptxVersion;
  }
  return version >= 90;
#endif
}

template <int threads> static const acc2gpu_platform *own_platform() {
  using Launch =
      ACC2GPU_API(Error_t)(const void *, dim3, dim3, void **, size_t, ACC2GPU_API(Stream_t));
  static const acc2gpu_platform platform = {(const void *)move_bytes<threads>,
                                            (void (*)())(Launch *)ACC2GPU_API(LaunchKernel),
                                            (void (*)())ACC2GPU_API(GraphAddKernelNode),
                                            (void (*)())ACC2GPU_API(GraphExecKernelNodeSetParams),
#ifdef __HIPCC__
                                            nullptr,
#else
                                            (void (*)())cudaLaunchKernelExC,
#endif
                                            may_start_early<threads>};
  return &platform;
}

template <class... P>
static void enqueue_kernel(acc2gpu_launch *launch, acc2gpu_kernel &record, void (*kernel)(P...),
                           P... arguments) {
  static const unsigned sizes[] = {sizeof(P)..., 0};
  void *addresses[] = {(void *)&arguments..., nullptr};
  record.function = (const void *)kernel;
  record.platform = own_platform<ACC2GPU_MOVE_THREADS>();
  record.argument_count = sizeof...(P);
  record.sizes = sizes;
  record.arguments = addresses;
  acc2gpu_run(launch, &record);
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

/* CUDA gives a kernel more than 48 KiB only if it is asked to, on each device. */
template <auto kernel> unsigned most_dynamic_shared() {
  static thread_local int known_device = -1, bytes;
  int device = 0;
  ACC2GPU_API(FuncAttributes) attributes;
  if (ACC2GPU_API(GetDevice)(&device)) return 0;
  if (device == known_device) return bytes;
  if (ACC2GPU_API(FuncGetAttributes)(&attributes, (const void *)kernel)) return 0;
#ifdef __HIPCC__
  if (hipDeviceGetAttribute(&bytes, hipDeviceAttributeMaxSharedMemoryPerBlock, device)) return 0;
  bytes -= int(attributes.sharedSizeBytes);
#else
  if (cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device)) return 0;
  bytes -= int(attributes.sharedSizeBytes);
  if (cudaFuncSetAttribute((const void *)kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                           bytes))
    return 0;
#endif
  known_device = device;
  return bytes;
}

template <class T> int bind_symbol(T *&symbol, void *device) {
  int status = ACC2GPU_API(MemcpyToSymbol)((const void *)&symbol, &device, sizeof device, 0,
                                           ACC2GPU_API(MemcpyHostToDevice));
  /* The copy may still be under way, and non-blocking streams would not wait for it. */
  return status ? status : ACC2GPU_API(StreamSynchronize)(nullptr);
}

} // namespace acc
#endif
